SELECT digest & 4095 AS slice, count(*) AS tx_count, sum(digest # %(salt)s::bigint) AS digest_sum
FROM (${replica/confirmed}) AS confirmed GROUP BY slice
