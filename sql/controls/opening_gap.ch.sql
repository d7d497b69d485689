-- Closing minus opening, over every account, with each position weighted by a salted hash of its
-- dimensions. It is zero when all positions agree, and needs no grouping.
SELECT sum(if(period > {period:UInt32}, -weighted, weighted)) AS gap
FROM (
    SELECT period,
           cityHash64({salt:Int64}, cityHash64(account), cityHash64(cost_center), cityHash64(currency), counterparty_id) AS weight,
           toInt128(bitShiftRight(weight, 32)) * amount_minor
             + toInt128(toUInt32(weight)) * (debit_lcy_minor - credit_lcy_minor)
             + toInt128(bitShiftRight(intHash64(weight), 32)) * bitShiftLeft(amount_minor + debit_lcy_minor - credit_lcy_minor, 32) AS weighted
    FROM finance.positions
    WHERE entity_id = {entity:String}
      AND (period BETWEEN {year_start:UInt32} AND {period:UInt32} OR period = {booked_period:UInt32} AND source = 'OPENING')
)
