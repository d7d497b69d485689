-- Imported opening lines with no reference are the bank's own balance.
SELECT sum(toInt128(debit_minor - credit_minor)) AS balance_minor FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {first_period:UInt32} AND source = 'OPENING'
  AND account = {account:String} AND currency = {currency:String} AND reference = ''
