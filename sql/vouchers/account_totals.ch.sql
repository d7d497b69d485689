SELECT account, sum(toInt128(debit_lcy_minor)) AS debit_lcy_minor, sum(toInt128(credit_lcy_minor)) AS credit_lcy_minor
FROM (${seal/stored_lines})
GROUP BY account ORDER BY account
