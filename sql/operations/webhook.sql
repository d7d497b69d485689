-- name untold_events: postgres
-- A control is told when it starts to fail, even if it has passed since. Vouchers that were submitted
-- together are told together, so that a file of thousands is one event.
WITH events AS (
    SELECT 'control_failed' AS event, entity_id, period, control AS subject, checked_at AS happened_at, 0 AS vouchers
    FROM control_results c
    WHERE NOT passed AND checked_at > now() - make_interval(days => %(days)s)
      AND (SELECT passed FROM control_results b
           WHERE (b.entity_id, b.period, b.control) = (c.entity_id, c.period, c.control) AND b.checked_at < c.checked_at
           ORDER BY b.checked_at DESC LIMIT 1) IS NOT false
    UNION ALL
    SELECT 'check_failed', NULL, NULL, name, since, 0 FROM failing_checks
    UNION ALL
    SELECT 'approval_waiting', entity_id, period, kind, prepared_at, count(*)
    FROM journal_vouchers WHERE status = 'WAITING'
    GROUP BY entity_id, period, kind, prepared_at
)
SELECT *
FROM events, concat_ws('/', event, entity_id, period, subject, extract(epoch FROM happened_at)) AS named (event_id)
WHERE NOT EXISTS (SELECT FROM webhook_events told WHERE told.event_id = named.event_id)
ORDER BY happened_at
LIMIT %(most)s

-- name record_told: postgres
INSERT INTO webhook_events (event_id) VALUES (%(event_id)s) ON CONFLICT DO NOTHING
