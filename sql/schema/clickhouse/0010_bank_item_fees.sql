-- A fee is an item of its own, of the kind 'fee'.
ALTER TABLE finance.bank_items
    ADD COLUMN IF NOT EXISTS kind LowCardinality(String),
    ADD COLUMN IF NOT EXISTS payout LowCardinality(String)
