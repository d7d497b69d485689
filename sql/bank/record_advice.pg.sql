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
