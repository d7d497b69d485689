SELECT line_no AS line, account, currency, amount_minor, amount_lcy_minor AS booked_lcy_minor
FROM voucher_lines WHERE tx_id = %(id)s AND currency <> %(functional)s ORDER BY line_no
