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
