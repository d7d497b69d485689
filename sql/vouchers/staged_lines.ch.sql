SELECT line_no AS line, account, cost_center, counterparty_id AS party, currency,
       debit_minor - credit_minor AS amount_minor, debit_lcy_minor, credit_lcy_minor
FROM (${seal/stored_lines})
WHERE line_no <= {limit:UInt64}
ORDER BY line_no
