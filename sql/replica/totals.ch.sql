-- One scan gives the figures to compare with Postgres, and those of the lines that they imply.
SELECT entity_id,
       intDiv(count(), 2) AS tx_count,
       sumIf(toInt128(bitXor(digest, {salt:Int64})), line_no = 1) AS digest_sum,
       sum(${journal/line_hash}) AS checksum
FROM (
    SELECT ${journal/implied_columns}, digest
    FROM (${replica/confirmed}) AS transactions
    ARRAY JOIN [toUInt32(1), toUInt32(2)] AS line_no
)
GROUP BY entity_id
