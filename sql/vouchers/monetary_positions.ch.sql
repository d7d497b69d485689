-- With each position's rate between minor units, as a fraction. One with no foreign balance may have none.
SELECT account, cost_center, currency, counterparty_id,
       sum(amount_minor) AS held, sum(debit_lcy_minor - credit_lcy_minor) AS booked,
       toInt256({numerators:Array(Int256)}[indexOf({currencies:Array(String)}, currency)]) AS numerator,
       greatest({denominators:Array(Int256)}[indexOf({currencies:Array(String)}, currency)], toInt256(1)) AS denominator
FROM finance.positions
WHERE ${vouchers/in_year} AND currency != {functional:String} AND account IN {accounts:Array(String)}
  AND NOT (period = {period:UInt32} AND source IN {leave_out:Array(String)})
GROUP BY account, currency, cost_center, counterparty_id
