-- Of some rows of the replica, those that Postgres lacks or has not seen settled. A restore loses whole
-- statements, so a row that shares its instant with one of Postgres's was copied from it, and not lost.
SELECT given.place, given.recorded_us > 0 AND NOT EXISTS (
           SELECT FROM transactions t
           WHERE (t.entity_id, t.accounting_date, t.recorded_at) = (given.entity_id, given.day, instant)) AS is_lost
FROM unnest(%(ids)s::uuid[], %(entities)s::text[], %(days)s::date[], %(statuses)s::text[], %(instants)s::bigint[])
    WITH ORDINALITY AS given (tx_id, entity_id, day, status, recorded_us, place)
CROSS JOIN LATERAL (SELECT timestamptz 'epoch' + given.recorded_us * interval '1 microsecond') AS recorded (instant)
WHERE NOT EXISTS (
    SELECT FROM transactions t
    WHERE t.tx_id = given.tx_id AND (t.status <> 'PENDING' OR given.status = 'PENDING' OR t.recorded_at >= instant)
    OFFSET 0)
ORDER BY given.place
