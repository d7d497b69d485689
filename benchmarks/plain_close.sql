-- A plain batch close: everything is done at the year's end, over the whole year's lines, with one
-- query for each step and each control. It works in a database of its own, on a copy of the replica.

-- name: load
CREATE DATABASE plain;
CREATE TABLE plain.payments ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(day) ORDER BY id AS
SELECT tx_id AS id, entity_id AS entity, toDate(accounting_date) AS day, amount_lcy_minor AS local, status,
       _peerdb_is_deleted AS is_deleted
FROM finance.transactions;
CREATE TABLE plain.lines (
    id UUID, line UInt32, entity LowCardinality(String), day Date, instant DateTime64(3, 'UTC'), account Int64,
    centre LowCardinality(String), party Int64, currency LowCardinality(String), dr Int64, cr Int64,
    dr_local Int64, cr_local Int64, origin LowCardinality(String), version UInt64, author LowCardinality(String),
    written DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree(version) PARTITION BY toYYYYMM(day) ORDER BY (entity, account, day, id, line);
INSERT INTO plain.lines
SELECT tx_id, line_no, entity_id, accounting_date, event_ts, toInt64(account), cost_center, counterparty_id, currency,
       debit_minor, credit_minor, debit_lcy_minor, credit_lcy_minor, source, 0, posted_by, posted_at
FROM finance.journal_entries WHERE source = 'OPERATION';
CREATE TABLE plain.balances (
    entity LowCardinality(String), account Int64, centre LowCardinality(String), currency LowCardinality(String),
    day Date, dr Int64, cr Int64, dr_local Int64, cr_local Int64, line_count UInt64
) ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY (entity, account, centre, currency, day);
CREATE TABLE plain.next_balances AS plain.balances;

-- name: balances
TRUNCATE TABLE plain.next_balances;
INSERT INTO plain.next_balances
SELECT entity, account, centre, currency, day, sum(dr), sum(cr), sum(dr_local), sum(cr_local), count()
FROM plain.lines FINAL WHERE toYYYYMM(day) = $month GROUP BY ALL;
ALTER TABLE plain.balances REPLACE PARTITION $month FROM plain.next_balances;
(SELECT entity, account, currency, sum(dr_local), sum(cr_local) FROM plain.lines FINAL WHERE toYYYYMM(day) = $month GROUP BY ALL)
EXCEPT
(SELECT entity, account, currency, sum(dr_local), sum(cr_local) FROM plain.balances WHERE toYYYYMM(day) = $month GROUP BY ALL);

-- name: double entry
SELECT entity FROM plain.balances WHERE toYear(day) = 2025 GROUP BY entity, currency
HAVING sum(dr - cr) != 0 OR sum(dr_local - cr_local) != 0;

-- name: copies
SELECT id FROM plain.lines WHERE toYear(day) = 2025 GROUP BY id, line
HAVING min(cityHash64(account, dr, cr, dr_local, cr_local) AS content) != max(content);

-- name: lines
(SELECT entity, toYYYYMM(day), 2 * count(), sum(local) FROM plain.payments FINAL
 WHERE toYear(day) = 2025 AND status = 'CONFIRMED' AND NOT is_deleted GROUP BY ALL)
EXCEPT
(SELECT entity, toYYYYMM(day), count(), sum(dr_local) FROM plain.lines FINAL
 WHERE toYear(day) = 2025 AND origin = 'OPERATION' GROUP BY ALL);

-- name: approvals
SELECT DISTINCT id FROM plain.lines
WHERE toYear(day) = 2025 AND origin != 'OPERATION' AND id NOT IN ('$fx', '$closing', '$opening');

-- name: accounts
SELECT account FROM plain.balances WHERE toYear(day) = 2025 AND account NOT IN ($accounts);

-- name: source in clickhouse
SELECT entity, count(), sum(local), groupBitXor(byteSwap(reinterpretAsInt64(MD5(concat(id, ':', local)))))
FROM plain.payments FINAL WHERE toYYYYMM(day) = $month AND status = 'CONFIRMED' AND NOT is_deleted
GROUP BY entity ORDER BY entity;

-- name: source in postgres
SELECT entity_id, count(*), sum(amount_lcy_minor),
       bit_xor(('x' || substr(md5(concat(tx_id, ':', amount_lcy_minor)), 1, 16))::bit(64)::int8)
FROM transactions
WHERE status = 'CONFIRMED' AND entity_id = ANY (ARRAY(SELECT entity_id FROM entities))
  AND accounting_date >= first_day($month) AND accounting_date < first_day(next_period($month))
GROUP BY entity_id ORDER BY entity_id;

-- name: trial balance
SELECT entity, intDiv(account, 1000) AS class, account, sum(dr_local), sum(cr_local)
FROM plain.balances WHERE toYear(day) = 2025 GROUP BY entity, class, account WITH ROLLUP;

-- name: fx
INSERT INTO plain.lines (id, line, entity, day, account, centre, party, currency, dr_local, cr_local, origin)
SELECT '$fx', row_number() OVER (ORDER BY entity, held, centre, holder, currency, is_result), entity, '2025-12-31',
       if(is_result, if(change > 0, 4210, 5305), held), centre, if(is_result, 0, holder), currency,
       greatest(if(is_result, -change, change), 0), greatest(if(is_result, change, -change), 0), 'ADJUSTMENT'
FROM (
    SELECT entity, account AS held, centre, if(account IN ($by_party), party, 0) AS holder, currency,
           toInt64(round(toDecimal128(sum(dr - cr), 0) * toDecimal128(map($rates)[currency], 6))) - sum(dr_local - cr_local) AS change
    FROM plain.lines FINAL WHERE toYear(day) = 2025 AND currency != 'COP' AND account < 3000
    GROUP BY entity, held, centre, holder, currency HAVING change != 0
)
ARRAY JOIN [0, 1] AS is_result;

-- name: closing
INSERT INTO plain.lines (id, line, entity, day, account, centre, currency, dr, cr, dr_local, cr_local, origin)
SELECT '$closing', row_number() OVER (ORDER BY entity, closed, centre, currency, side), entity, '2025-12-31',
       if(side < 0, closed, if(result > 0, 3610, 3605)), centre, currency,
       greatest(side * own, 0), greatest(-side * own, 0), greatest(side * local, 0), greatest(-side * local, 0), 'CLOSING'
FROM (
    SELECT entity, account AS closed, centre, currency, sum(dr - cr) AS own, sum(dr_local - cr_local) AS local,
           sum(local) OVER (PARTITION BY entity) AS result
    FROM plain.balances WHERE toYear(day) = 2025 AND account >= 4000 GROUP BY entity, closed, centre, currency
)
ARRAY JOIN [-1, 1] AS side;

-- name: results are zero
SELECT account FROM plain.balances WHERE toYear(day) = 2025 AND account >= 4000 GROUP BY entity, account, currency
HAVING sum(dr - cr) != 0 OR sum(dr_local - cr_local) != 0;

-- name: opening
INSERT INTO plain.lines (id, line, entity, day, account, centre, party, currency, dr, cr, dr_local, cr_local, origin)
SELECT '$opening', row_number() OVER (ORDER BY entity, account, centre, party, currency), entity, '2026-01-01',
       account, centre, party, currency, greatest(own, 0), greatest(-own, 0), greatest(local, 0), greatest(-local, 0), 'OPENING'
FROM (
    SELECT entity, account, centre, party, currency, sum(dr - cr) AS own, sum(dr_local - cr_local) AS local
    FROM plain.lines FINAL WHERE toYear(day) = 2025 AND account < 4000
    GROUP BY entity, account, centre, party, currency HAVING own != 0 OR local != 0
);

-- name: seal
SELECT toYYYYMM(day), count(), sum(dr_local), sum(cr_local),
       groupBitXor(cityHash64(id, line, account, currency, dr, cr, dr_local, cr_local))
FROM plain.lines FINAL WHERE toYear(day) = 2025 GROUP BY ALL;

-- name: export
INSERT INTO FUNCTION s3(finance_archive, filename = 'plain/$fx/{_partition_id}.parquet', format = 'Parquet')
PARTITION BY toYYYYMM(day) SELECT * FROM plain.lines FINAL WHERE toYear(day) = 2025;

-- name: openings
SELECT entity, toString(account), sum(dr_local - cr_local) AS balance FROM plain.lines FINAL
WHERE origin = 'OPENING' GROUP BY entity, account HAVING balance != 0;
