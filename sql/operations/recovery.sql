-- name distrust_sections: postgres
WITH scans AS (DELETE FROM replica_scans WHERE period BETWEEN %(first)s AND %(last)s)
UPDATE sections SET parts = '', progress = NULL WHERE period BETWEEN %(first)s AND %(last)s

-- name is_settled: postgres
SELECT bool_and(status <> 'OPEN') AS is_settled
FROM (SELECT period, status FROM accounting_periods UNION ALL SELECT period, status FROM adopted_periods WHERE is_awaited) AS p
WHERE period = %(period)s

-- name last_period: postgres
SELECT least(
    greatest(%(held)s, (SELECT max(period) FROM journal_vouchers WHERE entity_id = %(entity)s AND status = 'POSTED')),
    (SELECT max(period) FROM accounting_periods WHERE entity_id = %(entity)s)) AS period
