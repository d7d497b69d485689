-- name account_days: clickhouse reader
SELECT accounting_date AS day, sum(entry_count) AS line_count, sum(debit_lcy_minor) AS debit_minor,
       sum(credit_lcy_minor) AS credit_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {first:UInt32} AND {period:UInt32}
  AND source IN {sources:Array(String)} AND account = {account:String}
  AND (empty({centres:Array(String)}) OR cost_center IN {centres:Array(String)})
GROUP BY day ORDER BY day

-- name is_wanted: clickhouse
entity_id = {entity:String} AND accounting_date BETWEEN {after_day:Date} AND {through_day:Date}
AND source IN {sources:Array(String)}
AND ({account:String} = '' OR account = {account:String}) AND ({party:Int64} = -1 OR counterparty_id = {party:Int64})
AND (empty({centres:Array(String)}) OR cost_center IN {centres:Array(String)})
AND (accounting_date, toUnixTimestamp64Micro(event_ts), tx_id, line_no)
    > ({after_day:Date}, {after_instant_us:Int64}, {after_id:UUID}, {after_line:UInt32})
AND (accounting_date, toUnixTimestamp64Micro(event_ts), tx_id, line_no)
    <= ({through_day:Date}, {through_instant_us:Int64}, {through_id:UUID}, {through_line:UInt32})

-- name vouchers: clickhouse reader
SELECT DISTINCT accounting_date AS day, toUnixTimestamp64Micro(event_ts) AS instant_us, tx_id AS id
FROM finance.journal_entries FINAL
WHERE source != 'OPERATION' AND ${reports/lines/is_wanted}
ORDER BY day, instant_us, id
LIMIT {most:UInt64}

-- name voucher_numbers: postgres
-- In the order of the ids, with 0 for none.
SELECT coalesce(voucher_no, 0) AS voucher_no
FROM unnest(%(ids)s::uuid[]) WITH ORDINALITY AS wanted (tx_id, place)
LEFT JOIN journal_vouchers v ON v.tx_id = wanted.tx_id AND status = 'POSTED'
ORDER BY place

-- name stretch: clickhouse
-- The lines between two places in the journal, with the numbers of their vouchers.
SELECT accounting_date AS date, event_ts, source, tx_id AS id, line_no AS line, account,
       if(source = 'OPERATION', NULL, nullIf(transform(
           toString(tx_id), CAST({vouchers:Array(UUID)} AS Array(String)), {numbers:Array(Int64)}, 0), 0)) AS number,
       nullIf(counterparty_id, 0) AS party, cost_center, reference, description, currency,
       if(currency = {functional:String}, NULL, l.debit_minor - l.credit_minor) AS foreign_amount_minor,
       debit_lcy_minor AS debit_minor, credit_lcy_minor AS credit_minor
FROM finance.journal_entries AS l FINAL
WHERE ${reports/lines/is_wanted} AND ${parties/ageing/as_proved}
  AND (source = 'OPERATION' OR tx_id IN {vouchers:Array(UUID)})

-- name journal: clickhouse reader
-- In the table's own order, so that it streams and a page reads little more than it shows.
SELECT date, source, number, id, line, account,
       transform(account, {codes:Array(String)}, {names:Array(String)}, {unknown_account:String}) AS name,
       party, cost_center, reference, description, currency, foreign_amount_minor, debit_minor, credit_minor
FROM (${reports/lines/stretch})
ORDER BY date, event_ts, id, line
LIMIT {limit:UInt64}

-- name ledger: clickhouse reader
-- The setting keeps the lines in one stream, so that they are not sorted again.
SELECT 'line' AS level, date, source, number, id, party, cost_center, reference, description, currency,
       foreign_amount_minor, debit_minor, credit_minor,
       {brought_forward:Int128} + sum(toInt128(debit_minor - credit_minor)) OVER (
           ORDER BY date, event_ts, id, line ROWS UNBOUNDED PRECEDING) AS balance_minor
FROM (${reports/lines/stretch} ORDER BY date, event_ts, id, line LIMIT {limit:UInt64})
ORDER BY date, event_ts, id, line
SETTINGS query_plan_enable_multithreading_after_window_functions = 0

-- name moved: clickhouse reader
-- By the lines that `ledger` gave.
SELECT count() AS line_count, sum(toInt128(l.debit_minor)) AS debit_minor, sum(toInt128(l.credit_minor)) AS credit_minor,
       max((date, toUnixTimestamp64Micro(event_ts), id, line)) AS last
FROM (${reports/lines/stretch} ORDER BY date, event_ts, id, line LIMIT {limit:UInt64}) AS l
