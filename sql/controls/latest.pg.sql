SELECT DISTINCT ON (control) control, state, passed, offenders, checked_at
FROM control_results WHERE entity_id = %(entity)s AND period = %(period)s
ORDER BY control, checked_at DESC
