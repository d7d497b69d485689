-- As for payments, lines that share their instant with a posted voucher were copied from it, and not lost.
SELECT tx_id::text, posted_us > 0 AND timestamptz 'epoch' + posted_us * interval '1 microsecond' NOT IN (
           SELECT posted_at FROM journal_vouchers WHERE posted_at IS NOT NULL) AS is_lost
FROM unnest(%(ids)s::uuid[], %(instants)s::bigint[]) AS given (tx_id, posted_us)
WHERE NOT EXISTS (SELECT FROM journal_vouchers v WHERE v.tx_id = given.tx_id AND v.status = 'POSTED')
ORDER BY 1
