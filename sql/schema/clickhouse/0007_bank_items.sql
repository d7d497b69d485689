-- The items of a month's reconciliation that its fingerprints did not clear. Those with no rule are open.
CREATE TABLE IF NOT EXISTS finance.bank_items
(
    entity_id    LowCardinality(String),
    period       UInt32,
    bank_id      LowCardinality(String),
    rule         LowCardinality(String),
    side         LowCardinality(String),
    id           UUID,
    line_no      UInt32,
    day          Date,
    amount_minor Int64,
    reference    String,
    description  String
)
ENGINE = MergeTree
PARTITION BY (entity_id, period, bank_id)
ORDER BY (rule, day, id, line_no)
