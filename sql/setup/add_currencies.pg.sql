-- An exponent never changes once stored: amounts on record depend on it.
INSERT INTO currencies SELECT * FROM unnest(%(codes)s::text[], %(minor_units)s::smallint[]) ON CONFLICT DO NOTHING
