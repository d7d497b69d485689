-- Stated as a bound, not by rounding again: within half a minor unit, a tie lying away from zero.
SELECT account, cost_center, currency, counterparty_id AS party, held AS balance_minor, booked AS booked_lcy_minor
FROM (
    SELECT *, 2 * (toInt256(booked) * denominator - toInt256(held) * numerator) * if(held < 0, -1, 1) AS excess
    FROM (${vouchers/monetary_positions})
)
WHERE excess > denominator OR excess <= -denominator OR (held != 0 AND numerator = 0)
LIMIT 50
