-- name account_movements: clickhouse
SELECT account,
       sumIf(toInt128(debit_lcy_minor), source IN {movement_sources:Array(String)}) AS debit,
       sumIf(toInt128(credit_lcy_minor), source IN {movement_sources:Array(String)}) AS credit,
       sumIf(toInt128(debit_lcy_minor - credit_lcy_minor), source IN {closing_sources:Array(String)}) AS closed
FROM (${balances})
GROUP BY account
