SELECT us / 60000000 AS minute, count(*) AS row_count, sum(us %% 60000000)::bigint AS us_sum
FROM transactions, LATERAL (SELECT (extract(epoch FROM recorded_at) * 1000000)::bigint) AS instant (us)
WHERE entity_id = ANY (ARRAY(SELECT entity_id FROM entities UNION SELECT entity_id FROM adopted_periods))
  AND accounting_date >= first_day(%(period)s) AND accounting_date < first_day(next_period(%(period)s))
GROUP BY 1
