SELECT account, a.name, sum(greatest(amount_lcy_minor, 0)) AS debit_lcy_minor,
       sum(greatest(-amount_lcy_minor, 0)) AS credit_lcy_minor
FROM voucher_lines
JOIN entities e ON e.entity_id = %(entity)s JOIN chart_of_accounts a ON a.chart = e.chart AND a.code = account
WHERE tx_id = %(id)s GROUP BY account, a.name ORDER BY account
