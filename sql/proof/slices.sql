-- name in_slice: clickhouse
(empty({only:Array(String)}) OR account IN {only:Array(String)})
AND ({slices:UInt32} = 1 OR intHash32(counterparty_id) % {slices:UInt32} = {slice:UInt32})

-- name rows_by_account: clickhouse
SELECT account, count() AS row_count FROM ${positions} GROUP BY account
