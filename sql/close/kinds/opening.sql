-- name opening_target: clickhouse
SELECT account, cost_center, currency, counterparty_id, amount_minor AS own, debit_lcy_minor - credit_lcy_minor AS local
FROM ${positions}
WHERE account IN {carried:Array(String)} AND ${close/complement/in_slice}

-- name opening_gap: clickhouse
-- The accounts whose opening differs from their closing. Each position is weighted by a salted hash of
-- its dimensions, modulo 2^64, so that they are found without grouping by party.
SELECT account, count() AS positions
FROM (
    SELECT account, period,
           cityHash64({salt:Int64}, cityHash64(cost_center), cityHash64(currency), counterparty_id) AS weight,
           weight * toUInt64(amount_minor)
             + intHash64(weight) * toUInt64(toUInt64(debit_lcy_minor) - toUInt64(credit_lcy_minor)) AS weighted
    FROM ${positions}
)
GROUP BY account
HAVING sumIf(weighted, period <= {period:UInt32}) != sumIf(weighted, period > {period:UInt32})
