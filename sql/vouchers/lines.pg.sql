SELECT line_no AS line, account, cost_center, counterparty_id AS party, currency, amount_minor,
       greatest(amount_lcy_minor, 0) AS debit_lcy_minor, greatest(-amount_lcy_minor, 0) AS credit_lcy_minor,
       reference, description, (event_ts AT TIME ZONE (SELECT timezone FROM entities WHERE entity_id = %(entity)s))::date AS arose_on
FROM voucher_lines WHERE tx_id = %(id)s ORDER BY line_no LIMIT %(limit)s
