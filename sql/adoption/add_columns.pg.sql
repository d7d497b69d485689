-- Old rows get what ClickHouse reads for a column that was added later: nothing, or the year 1970.
-- So both sides give them the same digest, and no row is sent again.
ALTER TABLE transactions
    ADD COLUMN recorded_at timestamptz NOT NULL DEFAULT 'epoch',
    ADD COLUMN credit_counterparty_id bigint,
    ADD COLUMN reference text,
    ADD COLUMN reverses_tx_id uuid,
    ADD COLUMN carried_from_tx_id uuid
