-- name listed: postgres
SELECT number, name, accounting_date AS date, lines, digest, reverses, status, prepared_by, prepared_at,
       decided_by, decided_at, reason
FROM group_vouchers WHERE group_id = %(group)s AND period_of(accounting_date) <= %(through)s
ORDER BY number
