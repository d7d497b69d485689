-- name moved: clickhouse
entity_id = {entity:String} AND period BETWEEN {first_period:UInt32} AND {period:UInt32}
AND (source IN {movement_sources:Array(String)} OR source = 'OPENING' AND period = {first_period:UInt32})
AND account NOT IN {memo:Array(String)}

-- name movements: clickhouse reader
-- Only the accounts of equity are read by day, so that the others come from the totals by account.
SELECT if(source = 'OPENING', {eve:UInt32}, booked_in) AS period, account, centre AS cost_center, day, sum(net) AS minor
FROM (
    SELECT period AS booked_in, source, account, if({by_centre:Bool}, cost_center, '') AS centre,
           CAST(NULL AS Nullable(Date)) AS day, sum(debit_lcy_minor) - sum(credit_lcy_minor) AS net
    FROM finance.daily_balances
    WHERE ${statements/reading/moved} AND account NOT IN {dated:Array(String)}
    GROUP BY booked_in, source, account, centre
    UNION ALL
    SELECT period, source, account, if({by_centre:Bool}, cost_center, '') AS centre, accounting_date,
           sum(debit_lcy_minor) - sum(credit_lcy_minor)
    FROM finance.daily_balances
    WHERE ${statements/reading/moved} AND account IN {dated:Array(String)}
    GROUP BY period, source, account, centre, accounting_date
)
GROUP BY period, account, cost_center, day
HAVING minor != 0
