-- A percentile is the ticket at that rank: one that was really paid.
SELECT countIf(line_no = 1) AS payments, sum(toInt128(debit_lcy_minor)) AS volume_minor,
       uniqExactIf(counterparty_id, counterparty_id != 0) AS customers,
       quantilesExactIf(0.5, 0.95, 0.99)(debit_lcy_minor, line_no = 1) AS tickets
FROM (${reports/payment_lines})
