-- name decisions: postgres
-- A decision goes with a withdrawn import. Fees that were booked stay booked, should their statement come again.
SELECT decision_id, d.period, d.kind, items, note, d.decided_by, d.decided_at, voucher_id, v.accounting_date AS voucher_day,
       r.tx_id AS reversal_id, CASE WHEN r.tx_id IS NULL THEN v.status ELSE 'REVERSED' END AS voucher_status
FROM bank_decisions d
LEFT JOIN journal_vouchers v ON v.tx_id = voucher_id
LEFT JOIN journal_vouchers r ON r.reverses = voucher_id AND r.status = 'POSTED'
WHERE bank_id = %(bank)s::integer AND (d.kind = 'FEES' OR NOT EXISTS (
    SELECT FROM bank_withdrawals JOIN bank_imports i USING (import_id) WHERE i.bank_id = d.bank_id AND names_import(items, import_id)))
ORDER BY decision_id

-- name decide: postgres
INSERT INTO bank_decisions (bank_id, period, kind, items, note, voucher_id)
VALUES (%(bank)s::integer, %(period)s, %(kind)s, %(items)s, %(note)s, %(voucher)s)
