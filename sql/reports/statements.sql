-- name by_month: clickhouse reader
SELECT period,
       sumIf(debit_lcy_minor - credit_lcy_minor, account IN {income:Array(String)}) AS income_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, account IN {expense:Array(String)}) AS expenses_minor,
       intDiv(sumIf(entry_count, source = 'OPERATION'), 2) AS payments,
       sumIf(debit_lcy_minor, source = 'OPERATION') AS volume_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {first:UInt32} AND {period:UInt32}
  AND source IN {movement_sources:Array(String)}
GROUP BY period

-- name results: clickhouse reader
-- With what the imported opening balances bring of the year so far.
SELECT period, source = 'OPENING' AS is_brought, account, if({by_centre:Bool}, cost_center, '') AS centre,
       sum(debit_lcy_minor) - sum(credit_lcy_minor) AS minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32}
  AND (source IN {movement_sources:Array(String)} OR source = 'OPENING' AND period = {first_period:UInt32})
  AND account IN {accounts:Array(String)}
GROUP BY period, is_brought, account, centre
HAVING minor != 0
