-- name monetary_positions: clickhouse
-- A row for each exposure: an account, currency and party, with a position for each cost centre. With its rate
-- between minor units, as a fraction. One with no foreign balance may have none.
SELECT account, currency, counterparty_id,
       groupArray(cost_center) AS cost_centers, groupArray(own) AS held, groupArray(local) AS booked, sum(own) = 0 AS is_settled,
       toInt256({numerators:Array(Int256)}[indexOf({currencies:Array(String)}, currency)]) AS numerator,
       greatest({denominators:Array(Int256)}[indexOf({currencies:Array(String)}, currency)], toInt256(1)) AS denominator
FROM (
    SELECT account, cost_center, currency, counterparty_id,
           sum(amount_minor) AS own, sum(debit_lcy_minor - credit_lcy_minor) AS local
    FROM ${positions}
    WHERE currency != {functional:String} AND account IN {accounts:Array(String)}
    GROUP BY account, currency, cost_center, counterparty_id
    HAVING own != 0 OR local != 0
)
GROUP BY account, currency, counterparty_id

-- name fx_target: clickhouse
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
        FROM (${close/kinds/fx/monetary_positions})
    )
    ARRAY JOIN cost_centers AS cost_center, differences AS difference
) AS e
ARRAY JOIN [false, true] AS is_result
WHERE local != 0

-- name target_accounts: clickhouse
SELECT DISTINCT account FROM (${close/kinds/fx/fx_target})

-- name fx_positions_at_rate: clickhouse
-- Stated as a bound, not by rounding again: within half a minor unit, a tie lying away from zero.
-- Of a settled exposure, nothing is left over its cost centres together.
SELECT account, cost_center, currency, counterparty_id AS party, balance_minor, booked_lcy_minor
FROM (
    SELECT *, arraySum(booked) AS left_minor FROM (${close/kinds/fx/monetary_positions})
)
ARRAY JOIN cost_centers AS cost_center, held AS balance_minor, booked AS booked_lcy_minor
WHERE if(is_settled, left_minor != 0, numerator = 0
         OR (2 * (toInt256(booked_lcy_minor) * denominator - toInt256(balance_minor) * numerator) * if(balance_minor < 0, -1, 1) AS excess) > denominator
         OR excess <= -denominator)
LIMIT 50

-- name fx_sides: clickhouse
SELECT account, sum(debit_lcy_minor - credit_lcy_minor) AS revalued_lcy_minor
FROM ${balances}
WHERE period = {period:UInt32} AND source = 'FX'
GROUP BY account
HAVING (account = {gain:String} AND revalued_lcy_minor > 0) OR (account = {loss:String} AND revalued_lcy_minor < 0)
