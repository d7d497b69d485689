SELECT bitAnd(digest, 4095) AS slice, count() AS tx_count, sum(toInt128(bitXor(digest, {salt:Int64}))) AS digest_sum
FROM (${replica/confirmed}) GROUP BY slice
