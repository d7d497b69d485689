-- name proposals: postgres
SELECT proposal_id AS id, kind, target, file, content, changes, proposed_by, proposed_at
FROM proposals WHERE status = 'WAITING' AND proposal_id = coalesce(%(id)s::bigint, proposal_id)
ORDER BY proposal_id

-- name proposal_count: postgres
SELECT count(*) AS waiting FROM proposals WHERE status = 'WAITING'
