-- name revisions: postgres
SELECT period, revision, seal_hash AS hash, content AS text, objects
FROM seals JOIN sealed_documents ON sha256 = seal_hash LEFT JOIN archives USING (seal_hash)
WHERE entity_id = %(entity)s AND period BETWEEN %(first)s AND %(last)s
ORDER BY period, revision

-- name documents: postgres
SELECT sha256, content FROM sealed_documents WHERE sha256 = ANY (%(hashes)s)

-- name group_revisions: postgres
SELECT period, revision, seal_hash AS hash, content AS text, objects
FROM group_seals JOIN sealed_documents ON sha256 = seal_hash LEFT JOIN archives USING (seal_hash)
WHERE group_id = %(group)s AND period BETWEEN %(first)s AND %(last)s
ORDER BY period, revision
