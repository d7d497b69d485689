SELECT decision_id, d.period, d.kind, items, note, d.decided_by, voucher_id, v.status AS voucher_status
FROM bank_decisions d LEFT JOIN journal_vouchers v ON v.tx_id = voucher_id
WHERE bank_id = %(bank)s::integer ORDER BY decision_id
