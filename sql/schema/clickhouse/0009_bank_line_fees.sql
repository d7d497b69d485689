-- A line moves amount_minor - fee_minor. Its kind is empty, 'fee' or 'payout'.
ALTER TABLE finance.bank_lines
    ADD COLUMN IF NOT EXISTS kind LowCardinality(String),
    ADD COLUMN IF NOT EXISTS payout LowCardinality(String),
    ADD COLUMN IF NOT EXISTS fee_minor Int64
