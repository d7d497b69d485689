-- name progress: postgres
SELECT m.*, m.cutoff_at <= now() AS is_past_cutoff, coalesce(m.period <= e.requested_through, false) AS is_requested,
       p.closed_by, r.run_id, r.message,
       coalesce(r.outcome = 'failed' AND r.ended_at > coalesce(e.requested_at, '-infinity'), false) AS has_failed,
       EXISTS (SELECT FROM journal_vouchers v WHERE v.entity_id = e.entity_id AND v.period = m.period AND v.generated
                 AND v.status = 'REJECTED' AND v.decided_at > e.requested_at
                 AND CASE WHEN v.status = 'REJECTED' THEN basis_holds(v.entity_id, v.period, v.basis) END) AS is_rejected,
       v.waiting, v.first_waiting, c.passed, c.failed, c.warned
FROM entities e
CROSS JOIN month_states(e.entity_id, %(last)s) AS m
JOIN accounting_periods p ON p.entity_id = e.entity_id AND p.period = m.period
LEFT JOIN month_runs r ON r.entity_id = e.entity_id AND r.period = m.period
CROSS JOIN LATERAL (
    SELECT count(*) AS waiting, (array_agg(tx_id ORDER BY position))[1] AS first_waiting FROM journal_vouchers v
    WHERE v.entity_id = e.entity_id AND v.period = m.period AND v.status = 'WAITING'
) AS v
CROSS JOIN LATERAL (
    SELECT count(*) FILTER (WHERE passed) AS passed,
           count(*) FILTER (WHERE NOT passed AND control <> ALL (%(warning)s)) AS failed,
           count(*) FILTER (WHERE NOT passed AND control = ANY (%(warning)s)) AS warned
    FROM (SELECT DISTINCT ON (control) control, passed FROM control_results c
          WHERE c.entity_id = e.entity_id AND c.period = m.period AND m.period >= %(first)s
          ORDER BY control, checked_at DESC) AS latest
) AS c
WHERE e.entity_id = %(entity)s
ORDER BY m.period

-- name record_run: postgres
-- Each step reports, and most have nothing new to say.
INSERT INTO month_runs SELECT %(entity)s, %(period)s, %(run)s, %(outcome)s, %(message)s
WHERE %(outcome)s <> 'done' OR NOT EXISTS (
    SELECT FROM month_runs WHERE (entity_id, period, run_id, outcome) = (%(entity)s, %(period)s, %(run)s, 'done'))
ON CONFLICT (entity_id, period) DO UPDATE SET
    run_id = excluded.run_id, outcome = excluded.outcome, message = excluded.message, ended_at = now()
