-- name brought_forward: clickhouse
-- Imported opening lines with no reference are the bank's own balance.
SELECT sum(toInt128(debit_minor - credit_minor)) AS balance_minor FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {first_period:UInt32} AND source = 'OPENING'
  AND account = {account:String} AND currency = {currency:String} AND reference = ''

-- name ledger_balance: clickhouse
SELECT sum(debit_minor - credit_minor) AS balance_minor FROM finance.daily_balances
WHERE entity_id = {entity:String} AND account = {account:String} AND currency = {currency:String}
  AND accounting_date <= {day:Date}
  AND (source IN {bank_sources:Array(String)} OR source = 'OPENING' AND period = {first_period:UInt32})

-- name save_reconciled: postgres
INSERT INTO reconciliations VALUES (%(bank)s::integer, %(period)s, %(inputs)s, %(parts)s)
ON CONFLICT (bank_id, period) DO UPDATE SET inputs = excluded.inputs, parts = excluded.parts

-- name reconciled: postgres
SELECT period, inputs, parts FROM reconciliations WHERE bank_id = %(bank)s::integer

-- name forget_reconciled: postgres
DELETE FROM reconciliations WHERE bank_id = %(bank)s::integer
