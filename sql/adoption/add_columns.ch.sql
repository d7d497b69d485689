-- Changes no part. Old rows read each as zero or empty.
ALTER TABLE finance.transactions
    ADD COLUMN IF NOT EXISTS credit_counterparty_id Int64,
    ADD COLUMN IF NOT EXISTS reference String,
    ADD COLUMN IF NOT EXISTS reverses_tx_id UUID,
    ADD COLUMN IF NOT EXISTS carried_from_tx_id UUID,
    ADD COLUMN IF NOT EXISTS recorded_at DateTime64(6, 'UTC'),
    ADD COLUMN IF NOT EXISTS debit_currency LowCardinality(String),
    ADD COLUMN IF NOT EXISTS credit_currency LowCardinality(String)
