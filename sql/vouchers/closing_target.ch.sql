SELECT account, cost_center, currency, counterparty_id,
       -amount_minor AS own, credit_lcy_minor - debit_lcy_minor AS local
FROM finance.positions
WHERE ${vouchers/in_year} AND source != 'CLOSING' AND account IN {emptied:Array(String)}
UNION ALL
SELECT transfer.1, '', {functional:String}, toInt64(0), transfer.2, transfer.2
FROM (SELECT arrayJoin({transfers:Array(Tuple(String, Int128))}) AS transfer)
