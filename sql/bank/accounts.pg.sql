SELECT bank_id, account, currency, min(first_day) AS first_day, max(last_day) AS last_day,
       min(first_day) FILTER (WHERE closing_minor IS NOT NULL) AS first_stated,
       max(last_day) FILTER (WHERE closing_minor IS NOT NULL) AS last_stated,
       (array_agg(origin_minor ORDER BY position DESC))[1] AS origin_minor,
       coalesce(array_agg(DISTINCT bank_account) FILTER (WHERE bank_account <> ''), '{}') AS numbers,
       coalesce(array_agg(DISTINCT ARRAY[period_of(first_day), period_of(last_day)]) FILTER (WHERE position > 0), '{}') AS spans
FROM bank_accounts LEFT JOIN (bank_imports JOIN bank_statements USING (import_id)) USING (bank_id)
WHERE entity_id = %(entity)s
GROUP BY bank_id ORDER BY account, currency
