-- name waiting_counts: postgres
SELECT count(*) FILTER (WHERE prepared_by = session_user) AS own,
       count(*) FILTER (WHERE prepared_by <> session_user) AS others
FROM journal_vouchers WHERE coalesce(entity_id = ANY (%(entities)s::text[]), true) AND status = 'WAITING'
