-- One partition is one section: it is proved, replaced and sealed as a whole.
-- source: OPERATION (transactions), ADJUSTMENT (people's vouchers), SCHEDULED, FX, TAX, CLOSING or OPENING.
CREATE TABLE IF NOT EXISTS finance.journal_entries
(
    tx_id            UUID,
    line_no          UInt32,
    entity_id        LowCardinality(String),
    accounting_date  Date,
    event_ts         DateTime64(6, 'UTC'),
    account          LowCardinality(String),
    cost_center      LowCardinality(String),
    counterparty_id  Int64,
    currency         LowCardinality(String),
    debit_minor      Int64,
    credit_minor     Int64,
    debit_lcy_minor  Int64,
    credit_lcy_minor Int64,
    reference        String,
    description      String,
    source           LowCardinality(String),
    src_version      UInt64,
    posted_by        LowCardinality(String),
    posted_at        DateTime64(6, 'UTC')
)
ENGINE = ReplacingMergeTree(src_version)
PARTITION BY (entity_id, toYYYYMM(accounting_date), source)
ORDER BY (accounting_date, event_ts, tx_id, line_no)
