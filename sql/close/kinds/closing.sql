-- name closing_target: clickhouse
SELECT account, cost_center, currency, counterparty_id,
       -amount_minor AS own, credit_lcy_minor - debit_lcy_minor AS local
FROM ${positions}
WHERE account IN {emptied:Array(String)}
UNION ALL
SELECT transfer.1, '', {functional:String}, toInt64(0), transfer.2, transfer.2
FROM (SELECT arrayJoin({transfers:Array(Tuple(String, Int128))}) AS transfer)

-- name positions_not_zero: clickhouse
SELECT account, cost_center, currency, counterparty_id AS party,
       sum(amount_minor) AS balance_minor, sum(debit_lcy_minor - credit_lcy_minor) AS balance_lcy_minor
FROM ${positions}
WHERE account IN {accounts:Array(String)}
GROUP BY account, currency, cost_center, counterparty_id
HAVING balance_minor != 0 OR balance_lcy_minor != 0
ORDER BY account LIMIT 50

-- name 5_result_accounts: clickhouse
SELECT account, sum(debit_lcy_minor - credit_lcy_minor) AS balance_lcy_minor
FROM ${balances}
WHERE account IN {accounts:Array(String)}
GROUP BY account HAVING balance_lcy_minor != 0
