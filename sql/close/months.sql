-- name marks: postgres
-- How far the entity's close is requested, its last frozen month with any seal, and its first open month.
SELECT coalesce(requested_through, 0) AS requested_through,
       (SELECT max(period) FROM seals s JOIN accounting_periods USING (entity_id, period)
        WHERE s.entity_id = e.entity_id AND status <> 'OPEN') AS last_sealed,
       (SELECT min(period) FROM accounting_periods p WHERE p.entity_id = e.entity_id AND status = 'OPEN') AS first_open
FROM entities e WHERE entity_id = %(entity)s

-- name close_request: postgres
-- last_action changes when a person does something that may let a stopped close go on.
SELECT (SELECT max(log_id) FROM audit_log l
        WHERE coalesce(l.entity_id, e.entity_id) = e.entity_id
          AND action NOT IN ('lines repaired', 'period CLOSING', 'transactions imported',
                             'change proposed', 'change approved', 'change rejected')) AS last_action,
       (SELECT min(period) FROM journal_vouchers v
        WHERE v.entity_id = e.entity_id AND status = 'WAITING'
          -- One whose inputs have changed waits for nobody: the next run supersedes it.
          AND CASE WHEN generated THEN basis_holds(v.entity_id, period, basis) ELSE true END) AS first_waiting,
       (SELECT md5(string_agg(concat(tx_id, v.status, basis_holds(v.entity_id, period, basis)), '' ORDER BY tx_id))
        FROM journal_vouchers v JOIN accounting_periods p USING (entity_id, period)
        WHERE v.entity_id = e.entity_id AND generated AND v.status IN ('WAITING', 'REJECTED') AND p.status = 'CLOSING') AS undecided
FROM entities e WHERE entity_id = %(entity)s

-- name backup: clickhouse
BACKUP TABLE finance.journal_entries PARTITIONS ${partitions} TO S3(${folder})
