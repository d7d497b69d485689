-- What is left once confirmations and statements' lines that are alike, and at most `days` apart, have paired off.
INSERT INTO ${into} (bank_id, ${bank/line_columns})
SELECT bank_id, ${bank/line_columns} FROM (
    SELECT *, bank_id = 'stated' AS is_stated, upper(trimBoth(reference)) AS ref, amount_minor - fee_minor AS net_minor,
           toInt32(day) AS day_no
    FROM ${lines}
)
WINDOW alike AS (PARTITION BY ${among}, ${alike} ORDER BY day_no RANGE BETWEEN ${days} PRECEDING AND ${days} FOLLOWING),
       so_far AS (PARTITION BY ${among}, ${alike}, is_stated ORDER BY day_no RANGE BETWEEN ${days} PRECEDING AND CURRENT ROW)
QUALIFY NOT (${among})
    OR count() OVER so_far + 1 - row_number() OVER (PARTITION BY ${among}, ${alike}, is_stated, day ORDER BY line_no DESC)
       > if(is_stated, countIf(NOT is_stated) OVER alike, countIf(is_stated) OVER alike)
