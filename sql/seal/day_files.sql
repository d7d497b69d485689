-- name recorded: postgres
SELECT first_day, last_day, line_count, digest, stored FROM day_files WHERE entity_id = %(entity)s AND period = %(period)s

-- name record: postgres
INSERT INTO day_files VALUES (%(entity)s, %(period)s, %(first_day)s, %(last_day)s, %(line_count)s, %(digest)s, %(stored)s)

-- name forget: postgres
DELETE FROM day_files WHERE entity_id = %(entity)s AND period = %(period)s AND first_day = %(first_day)s
