-- How far the entity's close is requested, its last frozen month with any seal, and its first open month.
SELECT coalesce(requested_through, 0) AS requested_through,
       (SELECT max(period) FROM seals s JOIN accounting_periods USING (entity_id, period)
        WHERE s.entity_id = e.entity_id AND status <> 'OPEN') AS last_sealed,
       (SELECT min(period) FROM accounting_periods p WHERE p.entity_id = e.entity_id AND status = 'OPEN') AS first_open
FROM entities e WHERE entity_id = %(entity)s
