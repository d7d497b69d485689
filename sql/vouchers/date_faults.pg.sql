SELECT day, date_fault(%(entity)s, day, true) FROM unnest(%(days)s::date[]) AS day
