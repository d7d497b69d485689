-- Lines are compared one by one only in the slices whose sums differ.
WITH both AS (
    SELECT tx_id, line_no, account, ${journal/line_hash} AS hash, 1 AS side FROM (${journal/implied_lines})
    UNION ALL
    SELECT tx_id, line_no, account, ${journal/line_hash} AS hash, -1 AS side FROM (${lines})
)
SELECT tx_id, line_no, account, if(sum(side) > 0, 'is missing', 'is not what its transaction implies') AS fault
FROM both
WHERE hash % 65536 IN (
    SELECT hash % 65536 AS slice FROM both GROUP BY slice HAVING sum(toInt128(hash) * side) != 0 LIMIT 50
)
GROUP BY tx_id, line_no, account, hash
HAVING sum(side) != 0
ORDER BY tx_id, line_no
LIMIT 50
