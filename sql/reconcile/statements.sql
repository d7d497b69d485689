-- name line_columns: clickhouse
id, line_no, day, amount_minor, reference, description, kind, payout, fee_minor

-- name compared_lines: clickhouse
-- A statement's lines beside the known ones. `label` is what tells lines of one day and amount apart: the reference,
-- or on the worded days the description's letters and digits, where all of those lines have some.
WITH known_lines AS (
    -- What earlier imports, and earlier statements of this file, have on a statement's days.
    ${reconcile/accounts/live_lines}
    UNION ALL
    SELECT ${reconcile/statements/line_columns} FROM ${fresh} WHERE day BETWEEN {first_day:Date} AND {last_day:Date}
),
both_sides AS (
    SELECT *, true AS is_given FROM (${reconcile/statements/given_lines})
    UNION ALL
    SELECT *, false FROM known_lines
)
SELECT *, amount_minor - fee_minor AS net_minor, ${label} AS label FROM both_sides

-- name digests: postgres
SELECT digest, last_day FROM standing_statements WHERE bank_id = %(bank)s::integer ORDER BY last_day

-- name given_lines: clickhouse
-- One statement among those of a file.
SELECT id, line_no, day, amount_minor, reference, description, kind, payout, fee_minor
FROM ${given} WHERE line_no > {after:UInt32} AND line_no <= {through:UInt32}

-- name take_all: clickhouse
INSERT INTO ${fresh} (${reconcile/statements/line_columns})
SELECT id, line_no, greatest(day, {not_before:Date}), amount_minor, reference, description, kind, payout, fee_minor
FROM (${reconcile/statements/given_lines})

-- name take_new: clickhouse
-- Of identical entries, those beyond the number that is known.
INSERT INTO ${fresh} (${reconcile/statements/line_columns})
SELECT ${reconcile/statements/line_columns} FROM (
    SELECT *, countIf(is_given) OVER (alike ORDER BY is_given, line_no ROWS UNBOUNDED PRECEDING)
              > countIf(NOT is_given) OVER (alike ORDER BY is_given, line_no ROWS UNBOUNDED PRECEDING) AS is_beyond
    FROM (${reconcile/statements/compared_lines})
    WINDOW alike AS (PARTITION BY day, net_minor, label)
)
WHERE is_beyond

-- name line_structure: clickhouse
'id UUID, line_no UInt32, day Date, amount_minor Int64, reference String, description String, kind LowCardinality(String), payout LowCardinality(String), fee_minor Int64'

-- name export_lines: clickhouse
INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet', structure = ${reconcile/statements/line_structure})
SELECT {id:UUID}, line_no, day, amount_minor, reference, description, kind, payout, fee_minor FROM ${fresh}
${seal/archive/parquet_settings}

-- name stored_lines: clickhouse
-- Objects from before there were fees lack the last three columns.
SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${reconcile/statements/line_structure})
SETTINGS input_format_parquet_allow_missing_columns = 1

-- name record_import: postgres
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
