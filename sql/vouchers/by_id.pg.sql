${vouchers/select} WHERE tx_id = %(id)s
