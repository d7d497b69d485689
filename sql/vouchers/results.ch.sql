-- Over the years from `base` on, without their closing vouchers: the last year's result, and what
-- is owed to retained earnings. Debits are positive.
SELECT sumIf(debit_lcy_minor - credit_lcy_minor, is_this_years) AS result_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, NOT is_this_years) AS earlier_minor
FROM (
    SELECT *, period >= {year_start:UInt32} AND account IN {income_and_expense:Array(String)} AS is_this_years
    FROM finance.daily_balances
    WHERE entity_id = {entity:String} AND period BETWEEN {base:UInt32} AND {period:UInt32}
      AND source != 'CLOSING' AND (source != 'OPENING' OR period = {base:UInt32})
      AND account IN {emptied:Array(String)}
)
