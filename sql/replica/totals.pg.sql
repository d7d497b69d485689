SELECT count(*) AS tx_count, coalesce(sum(digest # %(salt)s::bigint), 0) AS digest_sum
FROM (${replica/confirmed}) AS confirmed
