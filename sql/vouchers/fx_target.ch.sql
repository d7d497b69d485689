-- Each position's difference and its gain or loss, as if this month had not been revalued yet.
SELECT if(is_result, if(difference > 0, {gain:String}, {loss:String}), p.account) AS account,
       cost_center,
       if(is_result, {functional:String}, p.currency) AS currency,
       if(is_result, 0, p.counterparty_id) AS counterparty_id,
       if(is_result, -difference, toInt128(0)) AS own,
       if(is_result, -difference, difference) AS local
FROM (
    SELECT *, accurateCast(
        intDiv(2 * toInt256(held) * numerator + if(held < 0, -denominator, denominator), 2 * denominator) - booked,
        'Int128') AS difference
    FROM (${vouchers/monetary_positions})
) AS p
ARRAY JOIN [false, true] AS is_result
WHERE difference != 0
