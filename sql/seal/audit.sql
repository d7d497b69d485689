-- name account_movements: clickhouse
SELECT account,
       sumIf(toInt128(debit_lcy_minor), source NOT IN ('OPENING', 'CLOSING')) AS debit,
       sumIf(toInt128(credit_lcy_minor), source NOT IN ('OPENING', 'CLOSING')) AS credit,
       sumIf(toInt128(debit_lcy_minor - credit_lcy_minor), source = 'CLOSING') AS closed
FROM (${balances})
GROUP BY account
