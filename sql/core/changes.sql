-- name current_seals: postgres
SELECT entity_id, state.period
FROM (SELECT entity_id, max(period) AS last_sealed FROM seals GROUP BY entity_id) AS sealed,
     month_states(entity_id, last_sealed) AS state
WHERE is_current AND status <> 'CLOSED' AND entity_id = coalesce(%(entity)s, entity_id)
