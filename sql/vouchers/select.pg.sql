SELECT tx_id AS id, voucher_no AS number, entity_id AS entity, period, kind, source, status, accounting_date AS date,
       v.name, e.currency, line_count, total_minor, digest, generated, reverses, prepared_by, prepared_at,
       decided_by, decided_at, reason, staged, notes
FROM journal_vouchers v JOIN entities e USING (entity_id)
