SELECT accounting_date AS day, sum(entry_count) AS line_count, sum(debit_lcy_minor) AS debit_minor,
       sum(credit_lcy_minor) AS credit_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {first:UInt32} AND {period:UInt32}
  AND source IN {sources:Array(String)} AND account = {account:String}
GROUP BY day ORDER BY day
