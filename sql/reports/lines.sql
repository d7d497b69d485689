-- name account_days: clickhouse reader
SELECT accounting_date AS day, sum(entry_count) AS line_count, sum(debit_lcy_minor) AS debit_minor,
       sum(credit_lcy_minor) AS credit_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {first:UInt32} AND {period:UInt32}
  AND source IN {sources:Array(String)} AND account = {account:String}
GROUP BY day ORDER BY day

-- name voucher_numbers: postgres
SELECT tx_id::text AS id, voucher_no FROM journal_vouchers
WHERE entity_id = %(entity)s AND accounting_date BETWEEN %(first_day)s AND %(last_day)s AND status = 'POSTED'

-- name lines: clickhouse reader
-- In the table's own order, so that it streams and a page reads little more than it shows.
SELECT accounting_date AS day, source, toString(tx_id) AS id, line_no, account, counterparty_id AS party, cost_center,
       reference, description, currency, l.debit_minor - l.credit_minor AS own_minor,
       debit_lcy_minor AS debit_minor, credit_lcy_minor AS credit_minor
FROM finance.journal_entries AS l FINAL
WHERE entity_id = {entity:String} AND accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
  AND source IN {sources:Array(String)} AND ${parties/ageing/as_proved}
  AND ({account:String} = '' OR account = {account:String}) AND ({party:Int64} = -1 OR counterparty_id = {party:Int64})
ORDER BY accounting_date, event_ts, tx_id, line_no
LIMIT {limit:UInt64}
