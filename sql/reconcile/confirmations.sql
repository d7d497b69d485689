-- name record_advice: postgres
-- Of identical confirmations, those beyond the number that is known. With no reference, only the same advice repeats one.
WITH given AS (
    SELECT *, CASE reference WHEN '' THEN advice || E'\n' || description ELSE upper(reference) END AS label
    FROM jsonb_populate_recordset(NULL::bank_confirmations, %(lines)s) WITH ORDINALITY
), known AS (
    SELECT day, amount_minor, CASE reference WHEN '' THEN advice || E'\n' || description ELSE upper(reference) END AS label,
           count(*) AS copies
    FROM standing_confirmations WHERE bank_id = %(bank)s::integer AND day IN (SELECT day FROM given) GROUP BY 1, 2, 3
)
INSERT INTO bank_confirmations (bank_id, import_id, advice, day, amount_minor, fee_minor, reference, description)
SELECT %(bank)s::integer, %(id)s, advice, day, amount_minor, fee_minor, reference, description
FROM (SELECT *, row_number() OVER (PARTITION BY day, amount_minor, label ORDER BY ordinality) AS copy FROM given) AS numbered
LEFT JOIN known USING (day, amount_minor, label)
WHERE copy > coalesce(copies, 0) ORDER BY ordinality

-- name confirmed_days: postgres
SELECT day, count(*) AS confirmed, max(confirmation_id) AS latest FROM standing_confirmations
WHERE bank_id = %(bank)s::integer AND day BETWEEN %(first_day)s AND %(last_day)s GROUP BY day ORDER BY day

-- name confirmed_months: postgres
SELECT period, inputs, parts FROM confirmed_months WHERE bank_id = %(bank)s::integer

-- name statement_spans: postgres
SELECT position, first_day, last_day FROM standing_statements WHERE bank_id = %(bank)s::integer ORDER BY position

-- name save_confirmed: postgres
INSERT INTO confirmed_months VALUES (%(bank)s::integer, %(period)s, %(inputs)s, %(parts)s)
ON CONFLICT (bank_id, period) DO UPDATE SET inputs = excluded.inputs, parts = excluded.parts

-- name copy_confirmations: postgres
-- As rows of bank_lines, whose bank_id says how each stands: `balanced` where the bank's balances enclose it, `covered`
-- where a statement's days do. A statement's last day may have gone on after it was made.
COPY (
    WITH stated AS (
        SELECT min(first_day) AS first_day, max(last_day) AS last_day, (array_agg(imported_at ORDER BY last_day DESC, position DESC))[1] AS imported_at
        FROM standing_statements WHERE bank_id = %(bank)s::integer AND closing_minor IS NOT NULL
    ), covered AS (
        SELECT day::date, max(CASE WHEN day < last_day THEN 'infinity' ELSE imported_at END) AS until
        FROM standing_statements,
             generate_series(greatest(first_day, %(first_day)s)::timestamp, least(last_day, %(last_day)s), '1 day') AS day
        WHERE bank_id = %(bank)s::integer GROUP BY 1
    )
    SELECT CASE WHEN day >= s.first_day AND (day, recorded_at) < (s.last_day, s.imported_at) THEN 'balanced'
                WHEN recorded_at < until OR until IS NOT NULL AND reference = '' THEN 'covered' ELSE 'ahead' END AS bank_id,
           coalesce(import_id, %(id)s::uuid) AS id, confirmation_id AS line_no, day, amount_minor, fee_minor, reference, description
    FROM standing_confirmations LEFT JOIN covered USING (day), stated s
    WHERE bank_id = %(bank)s::integer AND day = ANY (%(days)s)
) TO STDOUT (FORMAT csv, HEADER)

-- name add_stated: clickhouse
-- Beside the confirmations, the statements' lines that may be the same.
INSERT INTO ${into} (bank_id, ${reconcile/statements/line_columns})
SELECT 'stated', * FROM (${reconcile/accounts/live_lines})
WHERE amount_minor IN (SELECT amount_minor FROM ${into})
   OR amount_minor - fee_minor IN (SELECT amount_minor - fee_minor FROM ${into})

-- name unpaired: clickhouse
-- What is left once confirmations and statements' lines that are alike, and at most `days` apart, have paired off.
INSERT INTO ${into} (bank_id, ${reconcile/statements/line_columns})
SELECT bank_id, ${reconcile/statements/line_columns} FROM (
    SELECT *, bank_id = 'stated' AS is_stated, upper(trimBoth(reference)) AS ref, amount_minor - fee_minor AS net_minor,
           toInt32(day) AS day_no
    FROM ${lines}
)
WINDOW alike AS (PARTITION BY ${among}, ${alike} ORDER BY day_no RANGE BETWEEN ${days} PRECEDING AND ${days} FOLLOWING),
       so_far AS (PARTITION BY ${among}, ${alike}, is_stated ORDER BY day_no RANGE BETWEEN ${days} PRECEDING AND CURRENT ROW)
QUALIFY NOT (${among})
    OR count() OVER so_far + 1 - row_number() OVER (PARTITION BY ${among}, ${alike}, is_stated, day ORDER BY line_no DESC)
       > if(is_stated, countIf(NOT is_stated) OVER alike, countIf(is_stated) OVER alike)

-- name keep_confirmed: clickhouse
INSERT INTO ${into}
SELECT {entity:String}, {confirmed:String}, ${reconcile/statements/line_columns} FROM ${lines}
WHERE bank_id IN ('covered', 'ahead') AND day BETWEEN {first_day:Date} AND {last_day:Date}
