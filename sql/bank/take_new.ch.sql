-- Of identical entries, those beyond the number that is known.
INSERT INTO ${fresh} (${bank/line_columns})
SELECT ${bank/line_columns} FROM (
    SELECT *, countIf(is_given) OVER (alike ORDER BY is_given, line_no ROWS UNBOUNDED PRECEDING)
              > countIf(NOT is_given) OVER (alike ORDER BY is_given, line_no ROWS UNBOUNDED PRECEDING) AS is_beyond
    FROM (SELECT *, true AS is_given FROM (${bank/given_lines}) UNION ALL SELECT *, false FROM (${bank/known_lines}))
    WINDOW alike AS (PARTITION BY day, amount_minor, reference)
)
WHERE is_beyond
