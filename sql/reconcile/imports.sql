-- name imports: postgres
SELECT import_id, file, currency, coalesce(s.first_day, c.first_day) AS first_day, coalesce(s.last_day, c.last_day) AS last_day,
       coalesce(d.line_count, c.line_count)::bigint AS line_count, coalesce(d.total_minor, c.total_minor, 0) AS total_minor,
       s.first_day IS NULL AS is_advice, imported_at, withdrawn_by, reason
FROM bank_accounts JOIN bank_imports i USING (bank_id) LEFT JOIN bank_withdrawals USING (import_id),
     LATERAL (SELECT min(first_day) AS first_day, max(last_day) AS last_day FROM bank_statements WHERE import_id = i.import_id) s,
     LATERAL (SELECT sum(line_count) AS line_count, sum(total_minor) AS total_minor FROM bank_days WHERE import_id = i.import_id) d,
     LATERAL (SELECT min(day) AS first_day, max(day) AS last_day, count(*) AS line_count, sum(amount_minor - fee_minor) AS total_minor
              FROM bank_confirmations WHERE import_id = i.import_id) c
WHERE entity_id = %(entity)s AND account = %(account)s
ORDER BY imported_at, import_id

-- name import_of: postgres
SELECT entity_id, account, bank_id, ARRAY(SELECT DISTINCT period_of(day) FROM bank_days d WHERE d.import_id = i.import_id) AS periods
FROM bank_accounts JOIN bank_imports i USING (bank_id) WHERE import_id = %(id)s
