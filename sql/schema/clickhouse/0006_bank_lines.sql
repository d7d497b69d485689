-- The entries of bank statements, copied from the bucket. Money in is positive.
CREATE TABLE IF NOT EXISTS finance.bank_lines
(
    entity_id    LowCardinality(String),
    bank_id      LowCardinality(String),
    id           UUID,
    line_no      UInt32,
    day          Date,
    amount_minor Int64,
    reference    String,
    description  String
)
ENGINE = MergeTree
PARTITION BY (entity_id, toYYYYMM(day), bank_id)
ORDER BY (day, id, line_no)
