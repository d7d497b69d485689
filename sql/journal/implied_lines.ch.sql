SELECT ${journal/implied_columns}
FROM (${replica/confirmed}) AS transactions
ARRAY JOIN [toUInt32(1), toUInt32(2)] AS line_no
