-- name entities: postgres
SELECT e.entity_id AS entity, waiting.vouchers AS waiting_vouchers,
       coalesce(extract(epoch FROM now() - waiting.since), 0) AS oldest_waiting_voucher_age_seconds,
       extract(epoch FROM now() - sealed.latest) AS last_seal_age_seconds,
       greatest(extract(epoch FROM now() - due.cutoff_at), 0) AS unsealed_past_cutoff_seconds
FROM entities e
CROSS JOIN LATERAL (
    SELECT count(*), min(prepared_at) FROM journal_vouchers WHERE entity_id = e.entity_id AND status = 'WAITING'
) AS waiting (vouchers, since)
CROSS JOIN LATERAL (
    SELECT max(sealed_at), max(period) FROM seals WHERE entity_id = e.entity_id
) AS sealed (latest, period)
LEFT JOIN accounting_periods due
    ON due.entity_id = e.entity_id AND due.period = coalesce(next_period(sealed.period), e.first_period)

-- name failing_checks: postgres
SELECT name, 1 AS failed FROM failing_checks

-- name unfinished_months: postgres
-- No date more than a year ahead is accepted.
SELECT entity_id, period, status FROM accounting_periods
WHERE status <> 'CLOSED' AND period <= period_of(current_date + 400)

-- name failed_controls: postgres
-- One index lookup for each month and control, however many results have piled up.
SELECT m.entity_id AS entity, period_label(m.period) AS period, named.control
FROM (${operations/metrics/unfinished_months}) AS m
CROSS JOIN unnest(%(controls)s::text[]) AS named (control)
WHERE NOT (
    SELECT passed FROM control_results c
    WHERE c.entity_id = m.entity_id AND c.period = m.period AND c.control = named.control
    ORDER BY checked_at DESC LIMIT 1
)

-- name probes: postgres
-- For each entity and age, the newest payment that is at least that old. The index leads with the day.
WITH days AS MATERIALIZED (
    SELECT m.entity_id, m.period, one.accounting_date
    FROM (${operations/metrics/unfinished_months}) AS m
    CROSS JOIN generate_series(0, first_day(next_period(m.period)) - first_day(m.period) - 1) AS day
    CROSS JOIN LATERAL (
        SELECT accounting_date FROM transactions
        WHERE entity_id = m.entity_id AND accounting_date = first_day(m.period) + day
        ORDER BY recorded_at LIMIT 1
    ) AS one
    WHERE m.status = 'OPEN'
)
SELECT DISTINCT ON (d.entity_id, least_s) tx_id, period, recorded_at, extract(epoch FROM now() - recorded_at) AS age_s
FROM days d
CROSS JOIN unnest(%(ages_s)s::integer[]) AS least_s
CROSS JOIN LATERAL (
    SELECT tx_id, recorded_at FROM transactions
    WHERE entity_id = d.entity_id AND accounting_date = d.accounting_date
      AND recorded_at <= now() - make_interval(secs => least_s)
    ORDER BY recorded_at DESC LIMIT 1
) AS newest
ORDER BY d.entity_id, least_s, recorded_at DESC

-- name arrived: clickhouse
SELECT tx_id, max(toUnixTimestamp64Micro(recorded_at)) AS recorded_us
FROM finance.transactions
WHERE tx_id IN {ids:Array(UUID)} AND toYYYYMM(accounting_date) IN {periods:Array(UInt32)}
GROUP BY tx_id
SETTINGS max_execution_time = 5
