SELECT name, content FROM voucher_attachments WHERE tx_id = %(id)s AND sha256 = %(sha256)s
