-- last_action changes when a person does something that may let a stopped close go on.
SELECT (SELECT max(log_id) FROM audit_log l
        WHERE coalesce(l.entity_id, e.entity_id) = e.entity_id
          AND action NOT IN ('lines repaired', 'period CLOSING', 'transactions imported',
                             'change proposed', 'change approved', 'change rejected')) AS last_action,
       (SELECT min(period) FROM journal_vouchers v
        WHERE v.entity_id = e.entity_id AND status = 'WAITING') AS first_waiting,
       (SELECT min(period) FROM journal_vouchers v
        WHERE v.entity_id = e.entity_id AND status = 'REJECTED' AND generated
          AND CASE WHEN decided_at > requested_at THEN basis_holds(v.entity_id, period, basis) END) AS first_rejected
FROM entities e WHERE entity_id = %(entity)s
