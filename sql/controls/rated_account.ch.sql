-- From the positions, where the voucher's target came from the balances by day: an account's balance since an
-- opening, and the result on some others. Debits are positive.
SELECT sumIf(debit_lcy_minor - credit_lcy_minor, account = {account:String}) AS balance_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, account != {account:String}) AS result_minor
FROM finance.positions
WHERE entity_id = {entity:String} AND period BETWEEN {since:UInt32} AND {period:UInt32}
  AND (account = {account:String} OR account IN {results:Array(String)})
  AND (source != 'OPENING' OR period = {since:UInt32})
  AND NOT (period = {period:UInt32} AND source IN {leave_out:Array(String)})
