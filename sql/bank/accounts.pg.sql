SELECT bank_id, account, currency,
       least(min(first_day), (SELECT min(day) FROM standing_confirmations c WHERE c.bank_id = b.bank_id)) AS first_day,
       max(last_day) AS last_day,
       min(first_day) FILTER (WHERE closing_minor IS NOT NULL) AS first_stated,
       max(last_day) FILTER (WHERE closing_minor IS NOT NULL) AS last_stated,
       bank_origin(bank_id) AS origin_minor,
       coalesce(array_agg(DISTINCT bank_account) FILTER (WHERE bank_account <> ''), '{}') AS numbers,
       coalesce(array_agg(DISTINCT ARRAY[period_of(first_day), period_of(last_day)]) FILTER (WHERE position > 0), '{}') AS spans
FROM bank_accounts b LEFT JOIN standing_statements USING (bank_id)
WHERE entity_id = %(entity)s
GROUP BY b.bank_id ORDER BY account, currency
