INSERT INTO archives (seal_hash, objects) VALUES (%(seal_hash)s, %(objects)s)
