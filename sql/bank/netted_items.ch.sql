-- The open items, with each line and its fee as one.
SELECT side, id, line AS line_no, first_day AS day, toInt64(total_minor) AS amount_minor, named AS reference,
       '' AS description, '' AS kind, '' AS payout
FROM (
    SELECT side, id, ${bank/own_line} AS line, min(day) AS first_day, sum(amount_minor) AS total_minor, any(reference) AS named
    FROM ${items} WHERE rule = '' AND ${bank/decision} = 0 GROUP BY side, id, line
)
