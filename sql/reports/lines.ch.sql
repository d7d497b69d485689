-- In the table's own order, so that it streams and a page reads little more than it shows.
SELECT accounting_date AS day, source, toString(tx_id) AS id, line_no, account, counterparty_id AS party, cost_center,
       reference, description, currency, l.debit_minor - l.credit_minor AS own_minor,
       debit_lcy_minor AS debit_minor, credit_lcy_minor AS credit_minor
FROM finance.journal_entries AS l FINAL
WHERE entity_id = {entity:String} AND accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
  AND source IN {sources:Array(String)} AND ${journal/as_proved}
  AND ({account:String} = '' OR account = {account:String}) AND ({party:Int64} = -1 OR counterparty_id = {party:Int64})
ORDER BY accounting_date, event_ts, tx_id, line_no
LIMIT {limit:UInt64}
