-- From the opening at `since` to this month's end.
SELECT account, source, period = {period:UInt32} AS is_this_month, sum(debit_lcy_minor - credit_lcy_minor) AS balance_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32}
  AND (source != 'OPENING' OR period = {since:UInt32})
GROUP BY account, source, is_this_month
