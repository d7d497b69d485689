-- name foreign: clickhouse reader
SELECT if(source = 'OPENING', {eve:UInt32}, period) AS booked_in, account, counterparty_id AS party, currency,
       sum(amount_minor) AS minor, sum(debit_lcy_minor) - sum(credit_lcy_minor) AS lcy_minor
FROM finance.positions
WHERE ${statements/reading/moved} AND account IN {accounts:Array(String)} AND currency != {functional:String}
  AND counterparty_id IN {parties:Array(Int64)}
GROUP BY booked_in, account, party, currency
