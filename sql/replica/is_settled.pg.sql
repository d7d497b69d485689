SELECT bool_and(status <> 'OPEN') AS is_settled
FROM (SELECT period, status FROM accounting_periods UNION ALL SELECT period, status FROM adopted_periods WHERE is_awaited) AS p
WHERE period = %(period)s
