-- Stated as a bound, not by rounding again: within half a minor unit, a tie lying away from zero.
-- Of a settled exposure, nothing is left over its cost centres together.
SELECT account, cost_center, currency, counterparty_id AS party, balance_minor, booked_lcy_minor
FROM (
    SELECT *, arraySum(booked) AS left_minor FROM (${vouchers/monetary_positions})
)
ARRAY JOIN cost_centers AS cost_center, held AS balance_minor, booked AS booked_lcy_minor
WHERE if(is_settled, left_minor != 0, numerator = 0
         OR (2 * (toInt256(booked_lcy_minor) * denominator - toInt256(balance_minor) * numerator) * if(balance_minor < 0, -1, 1) AS excess) > denominator
         OR excess <= -denominator)
LIMIT 50
