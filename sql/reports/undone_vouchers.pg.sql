-- Each voucher that is reversed by a day, and its reversal, unless that was reversed in turn.
WITH reversals AS (
    SELECT tx_id, reverses FROM journal_vouchers
    WHERE entity_id = %(entity)s AND status = 'POSTED' AND reverses IS NOT NULL AND accounting_date <= %(end)s
)
SELECT unnest(ARRAY[tx_id, reverses]) AS id FROM reversals
WHERE tx_id NOT IN (SELECT reverses FROM reversals)
  AND EXISTS (SELECT FROM voucher_lines l WHERE l.tx_id = reversals.tx_id AND account = %(account)s)
