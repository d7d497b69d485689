INSERT INTO bank_decisions (bank_id, period, kind, items, note, voucher_id)
VALUES (%(bank)s::integer, %(period)s, %(kind)s, %(items)s, %(note)s, %(voucher)s)
