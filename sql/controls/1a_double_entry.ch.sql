-- A voucher may mix currencies, so it balances in the functional one only.
SELECT accounting_date AS date, source, if(source = 'OPERATION', '', toString(voucher_id)) AS voucher,
       if(source = 'OPERATION', b.currency, {functional:String}) AS currency,
       sumIf(debit_minor - credit_minor, source = 'OPERATION') AS gap_minor,
       sum(debit_lcy_minor - credit_lcy_minor) AS gap_lcy_minor
FROM finance.daily_balances AS b
WHERE ${controls/in_sections}
GROUP BY date, source, voucher, currency
HAVING gap_minor != 0 OR gap_lcy_minor != 0
LIMIT 500 BY source, date
