-- Built from proved lines only, never by a view: a sum cannot be deduplicated after a replay.
-- Each row is also a leaf of the seal (docs/seal.md).
CREATE TABLE IF NOT EXISTS finance.daily_balances
(
    entity_id        LowCardinality(String),
    period           UInt32,
    source           LowCardinality(String),
    accounting_date  Date,
    account          LowCardinality(String),
    cost_center      LowCardinality(String),
    currency         LowCardinality(String),
    voucher_id       UUID,
    bucket           UInt32,
    debit_minor      Int128,
    credit_minor     Int128,
    debit_lcy_minor  Int128,
    credit_lcy_minor Int128,
    entry_count      UInt64,
    leaf             FixedString(32),
    checksum         UInt64,
    -- The extreme rates that the row's lines imply, to find mistyped amounts. No figure uses them.
    lowest_rate      Float32,
    highest_rate     Float32
)
ENGINE = MergeTree
PARTITION BY (entity_id, period, source)
ORDER BY (account, accounting_date)
