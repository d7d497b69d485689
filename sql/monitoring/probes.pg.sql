-- For each entity and age, the newest payment that is at least that old. The index leads with the day.
WITH days AS MATERIALIZED (
    SELECT m.entity_id, m.period, one.accounting_date
    FROM (${monitoring/unfinished_months}) AS m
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
