-- name record_seal: postgres
INSERT INTO group_seals (group_id, period, revision, seal_hash) VALUES (%(group)s, %(period)s, %(revision)s, %(seal_hash)s)
