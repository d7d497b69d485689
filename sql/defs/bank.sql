-- name situations: postgres
-- For each month that statements or confirmations reach, a text that changes with what its reconciliation is made of.
WITH brought AS (
    SELECT entity_id, first_day, last_day, concat('statement ', s.position, ' withdrawn'::text || w.position) AS change
    FROM bank_accounts JOIN bank_imports USING (bank_id) JOIN bank_statements s USING (import_id)
    LEFT JOIN bank_withdrawals w USING (import_id)
    UNION ALL
    SELECT entity_id, first_day(period), first_day(period), concat('confirmations ', bank_id, ' ', confirmed, ' ', latest)
    FROM bank_accounts b JOIN accounting_periods USING (entity_id), LATERAL (
        SELECT count(*) AS confirmed, max(confirmation_id) AS latest FROM standing_confirmations c
        WHERE c.bank_id = b.bank_id AND day >= first_day(period) AND day < first_day(next_period(period))
    ) AS of_month
    WHERE status <> 'CLOSED' AND period <= period_of(current_date + 366) AND confirmed > 0
), changes AS (
    SELECT entity_id, period_of(first_day) AS period, change FROM brought
    UNION ALL
    SELECT entity_id, period, 'decision ' || decision_id FROM bank_accounts JOIN bank_decisions USING (bank_id)
    UNION ALL
    SELECT entity_id, period, digest FROM sections s
    WHERE line_count > 0
      AND accounts && ARRAY(SELECT account FROM bank_accounts b WHERE b.entity_id = s.entity_id)
), reach AS (
    SELECT entity_id, period_of(min(first_day)) AS first, period_of(least(max(last_day), current_date)) AS last
    FROM brought GROUP BY entity_id
)
SELECT p.entity_id, p.period, md5(string_agg(change, ' ' ORDER BY change)) AS situation
FROM reach
JOIN accounting_periods p ON p.entity_id = reach.entity_id AND p.period BETWEEN first AND last AND status <> 'CLOSED'
JOIN changes c ON c.entity_id = p.entity_id AND c.period <= p.period
GROUP BY p.entity_id, p.period ORDER BY p.entity_id, p.period
