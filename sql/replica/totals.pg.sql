-- The stored digests come from the index alone. Only the payments that name a side's currency are looked up.
SELECT count(*) AS tx_count, coalesce(sum(stored_digest # %(salt)s::bigint), 0) + (
    SELECT coalesce(sum(digest # %(salt)s::bigint) - sum(stored_digest # %(salt)s::bigint), 0)
    FROM converted_payments c, LATERAL (
        SELECT * FROM (${replica/confirmed}) AS one WHERE (one.tx_id, one.accounting_date) = (c.tx_id, c.accounting_date) OFFSET 0
    ) AS converted
    WHERE c.entity_id = %(entity)s AND c.accounting_date BETWEEN %(first_day)s AND %(last_day)s
) AS digest_sum
FROM (${replica/confirmed}) AS confirmed
