SELECT (SELECT max(period) FROM accounting_periods WHERE entity_id = %(entity_id)s AND status <> 'OPEN') AS frozen_through,
       EXISTS (SELECT FROM transactions
               WHERE entity_id = %(entity_id)s AND accounting_date < first_day(%(first_period)s)) AS has_earlier_rows
