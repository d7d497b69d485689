${vouchers/select} WHERE entity_id = %(entity)s AND voucher_no = %(number)s
