SELECT tx_id::text AS id, voucher_no, digest, line_count, staged, decided_by, posted_at
FROM journal_vouchers
WHERE source = %(source)s AND entity_id = %(entity)s AND period_of(accounting_date) = %(period)s
  AND voucher_no > %(after)s AND voucher_no <= %(through)s
