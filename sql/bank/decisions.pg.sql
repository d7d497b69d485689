SELECT decision_id, d.period, d.kind, items, note, d.decided_by, voucher_id,
       CASE WHEN EXISTS (SELECT FROM journal_vouchers r WHERE r.reverses = voucher_id AND r.status = 'POSTED')
            THEN 'REVERSED' ELSE v.status END AS voucher_status
FROM bank_decisions d LEFT JOIN journal_vouchers v ON v.tx_id = voucher_id
WHERE bank_id = %(bank)s::integer ORDER BY decision_id
