-- name balances_by_source: clickhouse
-- From the opening at `since` to this month's end.
SELECT account, source, period = {period:UInt32} AS is_this_month, sum(debit_lcy_minor - credit_lcy_minor) AS balance_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32}
  AND (source != 'OPENING' OR period = {since:UInt32})
GROUP BY account, source, is_this_month

-- name rated_account: clickhouse
-- From the positions, where the voucher's target came from the balances by day: an account's balance since an
-- opening, and the result on some others. Debits are positive.
SELECT sumIf(debit_lcy_minor - credit_lcy_minor, account = {account:String}) AS balance_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, account != {account:String}) AS result_minor
FROM finance.positions
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32}
  AND (account = {account:String} OR account IN {results:Array(String)})
  AND (source != 'OPENING' OR period = {since:UInt32})
  AND NOT (period = {period:UInt32} AND source IN {leave_out:Array(String)})

-- name scheduled_target: clickhouse
-- What is due so far, less what the months from `since` have booked of it.
SELECT due.1 AS account, due.2 AS cost_center, {functional:String} AS currency, due.3 AS counterparty_id, due.4 AS own, due.4 AS local
FROM (SELECT arrayJoin({so_far:Array(Tuple(String, String, Int64, Int128))}) AS due)
UNION ALL
SELECT account, cost_center, currency, counterparty_id, -amount_minor, credit_lcy_minor - debit_lcy_minor
FROM finance.positions
WHERE entity_id = {entity:String} AND source = {source:String} AND period >= {since:UInt32} AND period < {period:UInt32}

-- name has_scheduled: postgres
-- A schedule that was replaced may have left something to undo.
SELECT coalesce(bool_or(kind <> 'income_tax'), false) AS monthly, coalesce(bool_or(kind = 'income_tax'), false) AS tax
FROM schedules WHERE entity_id = %(entity)s AND first_period <= %(period)s
