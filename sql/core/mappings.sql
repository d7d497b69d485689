-- name signed_off: postgres
-- A document of the seal with which the month was signed off.
SELECT kept.content
FROM (
    SELECT seal_hash FROM seals JOIN accounting_periods USING (entity_id, period)
    WHERE entity_id = %(entity)s AND period = %(period)s AND status = 'CLOSED' ORDER BY revision DESC LIMIT 1
) AS latest
JOIN sealed_documents seal ON seal.sha256 = seal_hash
JOIN sealed_documents kept ON kept.sha256 = seal.content::json -> 'documents' ->> %(document)s::text
