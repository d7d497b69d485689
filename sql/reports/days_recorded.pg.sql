SELECT min(day) AS first_day, max(day) AS last_day
FROM accounting_periods p,
     LATERAL (SELECT first_day(period) + n AS day FROM generate_series(0, 30) AS n) AS days
WHERE p.entity_id = %(entity)s AND coalesce(frozen_at, 'infinity') >= %(since)s AND first_day(period) <= current_date + 31
  AND EXISTS (SELECT FROM transactions t WHERE t.entity_id = p.entity_id AND t.accounting_date = day
                                           AND recorded_at >= %(since)s AND recorded_at < %(until)s)
