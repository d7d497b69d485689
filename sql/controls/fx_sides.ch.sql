SELECT account, sum(debit_lcy_minor - credit_lcy_minor) AS revalued_lcy_minor
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = 'FX'
GROUP BY account
HAVING (account = {gain:String} AND revalued_lcy_minor > 0) OR (account = {loss:String} AND revalued_lcy_minor < 0)
