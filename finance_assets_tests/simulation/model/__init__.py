"""An in-memory ledger that follows the accounting rules and imports nothing of the product."""
