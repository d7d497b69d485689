-- name save: postgres
INSERT INTO sealed_documents SELECT * FROM unnest(%(hashes)s::text[], %(contents)b::text[]) ON CONFLICT DO NOTHING

-- name create_pieces: postgres
CREATE TEMPORARY TABLE document_pieces (place bigint, piece bytea STORAGE EXTERNAL) ON COMMIT DROP

-- name add_piece: postgres
INSERT INTO pg_temp.document_pieces VALUES (%(place)s, %(piece)b)

-- name save_pieces: postgres
INSERT INTO sealed_documents
SELECT %(sha256)s, convert_from(string_agg(piece, '' ORDER BY place), 'UTF8') FROM pg_temp.document_pieces
ON CONFLICT DO NOTHING

-- name drop_pieces: postgres
DROP TABLE pg_temp.document_pieces

-- name lines: postgres
SELECT string_to_table(content, E'\n') AS line FROM sealed_documents WHERE sha256 = %(sha256)s
