SELECT account, cost_center, currency, counterparty_id AS party,
       sum(amount_minor) AS balance_minor, sum(debit_lcy_minor - credit_lcy_minor) AS balance_lcy_minor
FROM finance.positions
WHERE ${vouchers/in_year} AND account IN {accounts:Array(String)}
  AND (source != 'CLOSING' OR {through:String} = 'CLOSING')
GROUP BY account, currency, cost_center, counterparty_id
HAVING balance_minor != 0 OR balance_lcy_minor != 0
ORDER BY account LIMIT 50
