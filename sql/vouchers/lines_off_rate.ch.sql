SELECT DISTINCT tx_id, accounting_date AS date, currency, debit_minor + credit_minor AS amount_minor,
       debit_lcy_minor + credit_lcy_minor AS booked_lcy_minor
FROM finance.journal_entries
WHERE entity_id = {entity:String} AND accounting_date = {day:Date} AND source IN ('OPERATION', 'ADJUSTMENT')
  AND currency = {currency:String} AND amount_minor != 0
  AND ((booked_lcy_minor + 1) / amount_minor < {lowest:Float64} OR (booked_lcy_minor - 1) / amount_minor > {highest:Float64})
LIMIT 10
