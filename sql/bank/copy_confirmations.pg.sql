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
