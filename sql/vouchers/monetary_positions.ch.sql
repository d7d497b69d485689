-- A row for each exposure: an account, currency and party, with a position for each cost centre. With its rate
-- between minor units, as a fraction. One with no foreign balance may have none.
SELECT account, currency, counterparty_id,
       groupArray(cost_center) AS cost_centers, groupArray(own) AS held, groupArray(local) AS booked, sum(own) = 0 AS is_settled,
       toInt256({numerators:Array(Int256)}[indexOf({currencies:Array(String)}, currency)]) AS numerator,
       greatest({denominators:Array(Int256)}[indexOf({currencies:Array(String)}, currency)], toInt256(1)) AS denominator
FROM (
    SELECT account, cost_center, currency, counterparty_id,
           sum(amount_minor) AS own, sum(debit_lcy_minor - credit_lcy_minor) AS local
    FROM finance.positions
    WHERE ${vouchers/in_year} AND currency != {functional:String} AND account IN {accounts:Array(String)}
      AND NOT (period = {period:UInt32} AND source IN {leave_out:Array(String)})
    GROUP BY account, currency, cost_center, counterparty_id
    HAVING own != 0 OR local != 0
)
GROUP BY account, currency, counterparty_id
