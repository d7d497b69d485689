-- name centres: clickhouse reader
SELECT cost_center FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {first:UInt32} AND {period:UInt32}
  AND source IN {sources:Array(String)} AND ({account:String} = '' OR account = {account:String})
GROUP BY cost_center ORDER BY cost_center
