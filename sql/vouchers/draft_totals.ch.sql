SELECT account, sum(debit_lcy_minor) AS debit, sum(credit_lcy_minor) AS credit,
       max(greatest(toInt128(abs(amount_minor)), debit_lcy_minor, credit_lcy_minor)) AS largest_minor
FROM ${draft}
GROUP BY account ORDER BY account
