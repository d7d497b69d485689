-- name lock: postgres
-- In the order in which the register's functions take them.
LOCK register_secret, party_register IN EXCLUSIVE MODE

-- name fingerprint: postgres
SELECT fingerprint FROM register_secret

-- name parties_after: postgres
SELECT party, lookup, wrapped_key, identity, contact, erased_at IS NOT NULL AS is_erased, false AS is_purged
FROM party_register WHERE party > %(after)s AND purged_at IS NULL ORDER BY party LIMIT %(limit)s

-- name save_parties: postgres
-- An erased party has no contact data, and gets none.
UPDATE party_register AS known
SET lookup = given.lookup, wrapped_key = given.wrapped_key, identity = given.identity,
    contact = CASE WHEN known.contact IS NOT NULL THEN given.contact END
FROM unnest(%(parties)s::bigint[], %(lookups)s::bytea[], %(keys)s::bytea[], %(identities)s::bytea[], %(contacts)s::bytea[])
    AS given (party, lookup, wrapped_key, identity, contact)
WHERE known.party = given.party

-- name save_fingerprint: postgres
-- Also of an empty register, which a writer with the old secret could otherwise start.
INSERT INTO register_secret (fingerprint) VALUES (%(fingerprint)s)
ON CONFLICT (is_only) DO UPDATE SET fingerprint = excluded.fingerprint
