SELECT line_no AS line, account, cost_center, counterparty_id AS party, currency, amount_minor,
       greatest(amount_lcy_minor, 0) AS debit_lcy_minor, greatest(-amount_lcy_minor, 0) AS credit_lcy_minor,
       reference, description
FROM voucher_lines WHERE tx_id = %(id)s ORDER BY line_no LIMIT %(limit)s
