WITH import AS (
    INSERT INTO bank_imports (import_id, bank_id, file, stored, known_count)
    VALUES (%(id)s, %(bank)s::integer, %(file)s, %(stored)s, %(known)s) RETURNING import_id
), days AS (
    INSERT INTO bank_days
    SELECT import.import_id, day, line_count, total_minor, checksum
    FROM import, jsonb_populate_recordset(NULL::bank_days, %(days)s)
)
INSERT INTO bank_statements (import_id, bank_account, name, first_day, last_day, closing_minor, digest, origin_minor)
SELECT import.import_id, bank_account, name, first_day, last_day, closing_minor, digest, origin_minor
FROM import, jsonb_populate_recordset(NULL::bank_statements, %(statements)s) WITH ORDINALITY
ORDER BY ordinality
