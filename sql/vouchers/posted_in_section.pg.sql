-- There can be a million rows, so only a staged voucher brings what loading its file needs.
SELECT tx_id::text AS id, digest, line_count, staged,
       CASE WHEN staged IS NOT NULL THEN decided_by END AS decided_by,
       CASE WHEN staged IS NOT NULL THEN posted_at END AS posted_at
FROM journal_vouchers
WHERE source = %(source)s AND entity_id = %(entity)s AND period_of(accounting_date) = %(period)s
  AND voucher_no > %(after)s AND voucher_no <= %(through)s
