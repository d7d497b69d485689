"""Closes the books of a ledger too large for an ERP."""
