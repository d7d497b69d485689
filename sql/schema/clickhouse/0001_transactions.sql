-- The replica, in the shape that PeerDB and ClickPipes write. CDC confirms a batch to Postgres once
-- the insert returns, so the insert must have reached the disk.
CREATE TABLE IF NOT EXISTS finance.transactions
(
    tx_id                  UUID,
    idempotency_key        UUID,
    entity_id              LowCardinality(String),
    channel                LowCardinality(String),
    tx_type                LowCardinality(String),
    event_ts               DateTime64(6, 'UTC'),
    accounting_date        Date32,
    account_id             Int64,
    debit_account          LowCardinality(String),
    credit_account         LowCardinality(String),
    cost_center            LowCardinality(String),
    counterparty_id        Int64,
    currency               LowCardinality(String),
    amount_minor           Int64,
    amount_lcy_minor       Int64,
    status                 LowCardinality(String),
    credit_counterparty_id Int64,
    reference              String,
    reverses_tx_id         UUID,
    carried_from_tx_id     UUID,
    recorded_at            DateTime64(6, 'UTC'),
    _peerdb_synced_at      DateTime64(9) DEFAULT now64(),
    _peerdb_is_deleted     UInt8,
    _peerdb_version        UInt64
)
ENGINE = ReplacingMergeTree(_peerdb_version)
PARTITION BY toYYYYMM(accounting_date)
ORDER BY tx_id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1
