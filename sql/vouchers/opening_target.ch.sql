SELECT account, cost_center, currency, counterparty_id, amount_minor AS own, debit_lcy_minor - credit_lcy_minor AS local
FROM finance.positions
WHERE ${vouchers/in_year} AND account IN {carried:Array(String)} AND ${vouchers/in_slice}
