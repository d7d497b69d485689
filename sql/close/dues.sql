-- name balances_by_source: clickhouse
SELECT account, source, sum(debit_lcy_minor - credit_lcy_minor) AS balance_minor
FROM ${balances} WHERE period <= {through:UInt32}
GROUP BY account, source

-- name rated_account: clickhouse
-- From the positions, where the voucher's target came from the balances by day: an account's balance, and the
-- result on some others. Debits are positive.
SELECT sumIf(debit_lcy_minor - credit_lcy_minor, account = {account:String}) AS balance_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, account != {account:String}) AS result_minor
FROM ${positions}
WHERE account = {account:String} OR account IN {results:Array(String)}

-- name scheduled_target: clickhouse
-- What is due so far, less what earlier months have booked of it.
SELECT due.1 AS account, due.2 AS cost_center, {functional:String} AS currency, due.3 AS counterparty_id, due.4 AS own, due.4 AS local
FROM (SELECT arrayJoin({so_far:Array(Tuple(String, String, Int64, Int128))}) AS due)
UNION ALL
SELECT account, cost_center, currency, counterparty_id, -amount_minor, credit_lcy_minor - debit_lcy_minor
FROM ${positions} WHERE source = {source:String}
