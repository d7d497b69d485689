"""Bank statements, and their reconciliation with the ledger."""
