SELECT bool_and(status <> 'OPEN') AS is_settled FROM accounting_periods WHERE period = %(period)s
