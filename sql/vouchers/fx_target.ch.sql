-- Each position's difference and its exposure's gain or loss, as if this month had not been revalued yet.
-- Where the cost centres' differences offset each other, only the net is a result, in the one that gave most of it.
-- A settled exposure is not restated by cost centre: only what is left of it is cleared.
SELECT if(is_result, if(net > 0, {gain:String}, {loss:String}), e.account) AS account,
       cost_center,
       if(is_result, {functional:String}, e.currency) AS currency,
       if(is_result, 0, e.counterparty_id) AS counterparty_id,
       if(is_result, -share, toInt128(0)) AS own,
       multiIf(is_result, -share, is_settled, share, difference) AS local
FROM (
    SELECT account, currency, counterparty_id, is_settled, net, cost_center, difference,
           if(is_offset, if(cost_center = largest, net, toInt128(0)), difference) AS share
    FROM (
        SELECT *,
               arrayMap((h, b) -> accurateCast(if(is_settled, toInt256(0), intDiv(
                   2 * toInt256(h) * numerator + if(h < 0, -denominator, denominator), 2 * denominator)) - b, 'Int128'),
                   held, booked) AS differences,
               arraySum(differences) AS net,
               arrayMin(differences) < 0 AND arrayMax(differences) > 0 AS is_offset,
               if(is_offset, arrayMax(arrayMap((d, c) -> (if(net > 0, d, -d), toString(c)), differences, cost_centers)).2, '') AS largest
        FROM (${vouchers/monetary_positions})
    )
    ARRAY JOIN cost_centers AS cost_center, differences AS difference
) AS e
ARRAY JOIN [false, true] AS is_result
WHERE local != 0
