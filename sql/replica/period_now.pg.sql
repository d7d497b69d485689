SELECT frozen_at, clock_timestamp() AS now FROM accounting_periods WHERE entity_id = %(entity)s AND period = %(period)s
