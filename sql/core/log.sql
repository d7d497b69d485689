-- name set_author: postgres
SELECT set_config('finance.author', %(author)s, false)

-- name in_log: postgres
SELECT log_id FROM audit_log WHERE lower(entity_id) = lower(%(entity)s) LIMIT 1

-- name log: postgres
-- Newest first, with a row for each value that changed. An entity's log includes what it shares with others.
SELECT logged_at, CASE WHEN l.login IN (SELECT login FROM people) THEN l.login ELSE coalesce(author, l.login) END AS who,
       action, l.entity_id, period, item, field, old, new, warning, summary
FROM (SELECT *, detail - 'changes' AS summary FROM audit_log ORDER BY log_id DESC OFFSET 0) AS l
LEFT JOIN LATERAL ROWS FROM (jsonb_to_recordset(CASE jsonb_typeof(detail -> 'changes') WHEN 'array' THEN detail -> 'changes' END)
    AS (item text, field text, old text, new text, warning text)) WITH ORDINALITY AS change ON true
WHERE (%(entity)s::text IS NULL OR lower(l.entity_id) = lower(%(entity)s)
       OR l.entity_id IS NULL AND coalesce(summary ->> 'chart' = %(chart)s, true))
  AND (period BETWEEN %(first)s AND %(last)s OR period_of(logged_at::date) BETWEEN %(first)s AND %(last)s)
ORDER BY log_id DESC, ordinality
LIMIT %(limit)s OFFSET %(offset)s
