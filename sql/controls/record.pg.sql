INSERT INTO control_results (entity_id, period, control, state, passed, offenders)
VALUES (%(entity)s, %(period)s, %(control)s, %(state)s, %(passed)s, %(offenders)s)
