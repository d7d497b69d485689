-- A schedule that was replaced may have left something to undo.
SELECT coalesce(bool_or(kind <> 'income_tax'), false) AS monthly, coalesce(bool_or(kind = 'income_tax'), false) AS tax
FROM schedules WHERE entity_id = %(entity)s AND first_period <= %(period)s
