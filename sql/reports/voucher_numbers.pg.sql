SELECT tx_id::text AS id, voucher_no FROM journal_vouchers
WHERE entity_id = %(entity)s AND accounting_date BETWEEN %(first_day)s AND %(last_day)s AND status = 'POSTED'
