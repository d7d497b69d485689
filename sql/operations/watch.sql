-- name first_unsealed: postgres
SELECT entity_id, coalesce(next_period((
           SELECT max(period) FROM seals s JOIN accounting_periods USING (entity_id, period)
           WHERE s.entity_id = e.entity_id AND status <> 'OPEN')), first_period) AS period
FROM entities e

-- name proofs: postgres
SELECT entity_id, period, parts, replica, inputs = '' OR (frozen_at IS NOT NULL AND starts_with(inputs, 'frozen')) AS is_final
FROM sections JOIN accounting_periods USING (entity_id, period)
WHERE source = 'OPERATION'

-- name doubtful_days: clickhouse
-- A part is named partition_firstBlock_lastBlock_level, and then _block if a mutation changed it.
-- The conditions name only parts, so that no other part is opened.
SELECT DISTINCT entity_id, toYYYYMM(accounting_date) AS period, accounting_date AS day
FROM finance.journal_entries
WHERE has({partitions:Array(String)}, toString(_partition_value))
  AND greatest(toInt64(splitByChar('_', _part)[3]), toInt64OrZero(splitByChar('_', _part)[5]))
      > arrayElement({after_blocks:Array(Int64)}, indexOf({partitions:Array(String)}, toString(_partition_value)))
GROUP BY _part, entity_id, accounting_date, currency
HAVING sum(toInt128(debit_minor - credit_minor)) != 0 OR sum(toInt128(debit_lcy_minor - credit_lcy_minor)) != 0

-- name arrivals_unbalanced: clickhouse
SELECT accounting_date AS date, source, '' AS voucher, currency,
       sum(toInt128(debit_minor - credit_minor)) AS gap_minor,
       sum(toInt128(debit_lcy_minor - credit_lcy_minor)) AS gap_lcy_minor
FROM finance.journal_entries FINAL
WHERE ${proof/digests/in_section} AND accounting_date IN {days:Array(Date)}
GROUP BY date, source, currency
HAVING gap_minor != 0 OR gap_lcy_minor != 0
ORDER BY date

-- name due: postgres
-- For each entity's unsealed months, the newest row that CDC has had time to deliver.
-- It steps through the index from one day that has rows to the next.
WITH RECURSIVE days (entity_id, day) AS (
    SELECT entity_id, first_day(period) - 1 FROM (${operations/watch/first_unsealed}) AS unsealed
    UNION ALL
    SELECT entity_id, (SELECT min(accounting_date) FROM transactions t WHERE t.entity_id = d.entity_id AND accounting_date > day)
    FROM days d WHERE day IS NOT NULL
)
SELECT DISTINCT ON (1, 2) entity_id, period_of(day) AS period, day, tx_id,
       (extract(epoch FROM recorded_at) * 1000000)::bigint AS recorded_us
FROM days d
JOIN (${operations/watch/first_unsealed}) AS unsealed USING (entity_id)
CROSS JOIN LATERAL (
    SELECT tx_id, recorded_at FROM transactions t
    WHERE t.entity_id = d.entity_id AND accounting_date = day AND recorded_at < now() - make_interval(secs => %(timeout_s)s)
    ORDER BY recorded_at DESC LIMIT 1
) AS newest
WHERE day >= first_day(unsealed.period)
ORDER BY 1, 2, recorded_at DESC

-- name arrived: clickhouse
-- The days rule out the parts that hold only earlier ones.
SELECT tx_id, max(toUnixTimestamp64Micro(recorded_at)) AS recorded_us
FROM finance.transactions
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND accounting_date IN {days:Array(Date32)} AND tx_id IN {ids:Array(UUID)}
GROUP BY tx_id
