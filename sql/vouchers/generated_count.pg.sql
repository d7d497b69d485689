SELECT count(*) AS earlier, voucher_instant(%(kind)s, %(day)s, %(timezone)s) AS instant
FROM journal_vouchers WHERE entity_id = %(entity)s AND period = %(period)s AND kind = %(kind)s AND generated
