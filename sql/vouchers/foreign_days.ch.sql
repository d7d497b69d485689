SELECT currency, accounting_date AS day, min(lowest_rate) AS lowest, max(highest_rate) AS highest
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32}
  AND currency != {functional:String} AND source IN ('OPERATION', 'ADJUSTMENT')
  AND (debit_minor != 0 OR credit_minor != 0)
GROUP BY currency, day ORDER BY day, currency
