-- Changes no part. Old rows read each as empty.
ALTER TABLE finance.transactions
    ADD COLUMN IF NOT EXISTS debit_currency LowCardinality(String),
    ADD COLUMN IF NOT EXISTS credit_currency LowCardinality(String)
