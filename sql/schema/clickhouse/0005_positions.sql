-- A month's movement by position. The party is kept for by_party accounts, and is 0 for the rest.
CREATE TABLE IF NOT EXISTS finance.positions
(
    entity_id        LowCardinality(String),
    period           UInt32,
    source           LowCardinality(String),
    account          LowCardinality(String),
    cost_center      LowCardinality(String),
    currency         LowCardinality(String),
    counterparty_id  Int64,
    amount_minor     Int128,
    debit_lcy_minor  Int128,
    credit_lcy_minor Int128
)
ENGINE = MergeTree
PARTITION BY (entity_id, period, source)
ORDER BY (account, currency, cost_center, counterparty_id)
