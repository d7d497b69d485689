SELECT account, sum(debit_lcy_minor - credit_lcy_minor) AS balance_lcy_minor
FROM finance.daily_balances
WHERE ${vouchers/in_year} AND account IN {accounts:Array(String)}
GROUP BY account HAVING balance_lcy_minor != 0
