-- name foreign_holdings: clickhouse
-- Before this month's own vouchers.
-- is_held: some party has a foreign balance, and so needs a rate. A local remainder alone needs none.
SELECT account, currency, max(own != 0) AS is_held
FROM (
    SELECT account, currency, sum(amount_minor) AS own, sum(debit_lcy_minor - credit_lcy_minor) AS local
    FROM finance.positions
    WHERE ${close/year_end/in_year} AND currency != {functional:String} AND account IN {accounts:Array(String)}
      AND NOT (period = {period:UInt32} AND source IN ('FX', 'CLOSING'))
    GROUP BY account, currency, counterparty_id
    HAVING own != 0 OR local != 0
)
GROUP BY account, currency
ORDER BY account, currency
