-- The payments and vouchers on an account that cancel out by a day: a chain of reversals pairs off from its end.
WITH RECURSIVE reversals AS (
    SELECT tx_id, reverses FROM journal_vouchers v
    WHERE entity_id = %(entity)s AND status = 'POSTED' AND reverses IS NOT NULL AND accounting_date <= %(end)s
      AND EXISTS (SELECT FROM voucher_lines l WHERE l.tx_id = v.tx_id AND account = %(account)s)
    UNION ALL
    SELECT tx_id, reverses_tx_id FROM transactions
    WHERE reverses_tx_id IS NOT NULL AND status <> 'REJECTED' AND status || entity_id = 'CONFIRMED' || %(entity)s
      AND accounting_date <= %(end)s AND %(account)s IN (debit_account::text, credit_account::text)
), chains AS (
    SELECT tx_id, reverses, true AS is_pair FROM reversals r
    WHERE NOT EXISTS (SELECT FROM reversals again WHERE again.reverses = r.tx_id)
    UNION ALL
    SELECT r.tx_id, r.reverses, NOT is_pair FROM chains JOIN reversals r ON r.tx_id = chains.reverses
)
SELECT unnest(ARRAY[tx_id, reverses]) AS id FROM chains WHERE is_pair
