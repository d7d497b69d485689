-- Of identical entries, those beyond the number that is known.
INSERT INTO ${fresh} (${bank/line_columns})
SELECT ${bank/line_columns} FROM (
    SELECT *, countIf(is_given) OVER (alike ORDER BY is_given, line_no ROWS UNBOUNDED PRECEDING)
              > countIf(NOT is_given) OVER (alike ORDER BY is_given, line_no ROWS UNBOUNDED PRECEDING) AS is_beyond
    FROM (${bank/compared_lines})
    WINDOW alike AS (PARTITION BY day, net_minor, label)
)
WHERE is_beyond
