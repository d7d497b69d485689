-- name standing_rejection: postgres
-- It stands until the voucher's inputs change, or somebody asks for the close again.
SELECT tx_id AS id, decided_by FROM journal_vouchers v JOIN entities USING (entity_id)
WHERE entity_id = %(entity)s AND period = %(period)s AND kind = %(kind)s AND status = 'REJECTED' AND generated
  AND CASE WHEN decided_at > requested_at THEN basis_holds(entity_id, period, basis) END
ORDER BY decided_at DESC LIMIT 1
