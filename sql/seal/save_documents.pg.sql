INSERT INTO sealed_documents SELECT * FROM unnest(%(hashes)s::text[], %(contents)s::text[]) ON CONFLICT DO NOTHING
