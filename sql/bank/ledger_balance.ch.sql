SELECT sum(debit_minor - credit_minor) AS balance_minor FROM finance.daily_balances
WHERE entity_id = {entity:String} AND account = {account:String} AND currency = {currency:String}
  AND accounting_date <= {day:Date}
  AND (source IN ('OPERATION', 'ADJUSTMENT', 'SCHEDULED', 'TAX') OR source = 'OPENING' AND period = {first_period:UInt32})
