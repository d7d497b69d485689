-- name save_documents: postgres
INSERT INTO sealed_documents SELECT * FROM unnest(%(hashes)s::text[], %(contents)b::text[]) ON CONFLICT DO NOTHING
