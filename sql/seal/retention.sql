-- name recorded_objects: postgres
-- A backup runs this before any migration, so it names only what every release has.
SELECT DISTINCT key, version_id, sha256, size
FROM (
    SELECT value FROM archives, jsonb_each(objects)
    UNION ALL SELECT staged FROM journal_vouchers WHERE jsonb_typeof(staged) = 'object'
    UNION ALL SELECT stored FROM bank_imports WHERE jsonb_typeof(stored) = 'object'
) AS recorded (object), jsonb_to_record(object) AS (key text, version_id text, sha256 text, size bigint)
ORDER BY key
