-- The accounts whose opening differs from their closing. Each position is weighted by a salted hash of
-- its dimensions, modulo 2^64, so that they are found without grouping by party.
SELECT account, count() AS positions
FROM (
    SELECT account, period,
           cityHash64({salt:Int64}, cityHash64(cost_center), cityHash64(currency), counterparty_id) AS weight,
           weight * toUInt64(amount_minor)
             + intHash64(weight) * toUInt64(toUInt64(debit_lcy_minor) - toUInt64(credit_lcy_minor)) AS weighted
    FROM finance.positions
    WHERE entity_id = {entity:String}
      AND (period BETWEEN {year_start:UInt32} AND {period:UInt32} OR period = {booked_period:UInt32} AND source = 'OPENING')
)
GROUP BY account
HAVING sumIf(weighted, period <= {period:UInt32}) != sumIf(weighted, period > {period:UInt32})
