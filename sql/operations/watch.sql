-- name arrivals_unbalanced: clickhouse
SELECT accounting_date AS date, source, '' AS voucher, currency,
       sum(toInt128(debit_minor - credit_minor)) AS gap_minor,
       sum(toInt128(debit_lcy_minor - credit_lcy_minor)) AS gap_lcy_minor
FROM finance.journal_entries FINAL
WHERE ${proof/digests/in_section}
GROUP BY date, source, currency
HAVING gap_minor != 0 OR gap_lcy_minor != 0
ORDER BY date

-- name overdue: postgres
-- For each month, the newest row that CDC has had time to deliver.
SELECT period_of(day::date) AS period, max(newest) AS newest
FROM generate_series(first_day(%(first)s)::timestamp, current_date + 400, '1 day') AS day
CROSS JOIN LATERAL (
    SELECT max(recorded_at) FROM transactions
    WHERE entity_id = %(entity)s AND accounting_date = day::date
      AND recorded_at < now() - make_interval(secs => %(timeout_s)s)
) AS of_the_day (newest)
WHERE newest IS NOT NULL
GROUP BY 1

-- name newest: clickhouse
SELECT toYYYYMM(accounting_date) AS period, max(toUnixTimestamp64Micro(recorded_at)) AS newest_us
FROM finance.transactions
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) >= {first:UInt32}
GROUP BY period
