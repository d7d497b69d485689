-- For each month that statements reach, a text that changes with what its reconciliation is made of.
WITH changes AS (
    SELECT entity_id, period_of(first_day) AS period, 'statement ' || position AS change
    FROM bank_accounts JOIN bank_imports USING (bank_id) JOIN bank_statements USING (import_id)
    UNION ALL
    SELECT entity_id, period, 'decision ' || decision_id FROM bank_accounts JOIN bank_decisions USING (bank_id)
    UNION ALL
    SELECT entity_id, period, digest FROM sections s
    WHERE line_count > 0
      AND accounts && ARRAY(SELECT account FROM bank_accounts b WHERE b.entity_id = s.entity_id)
), reach AS (
    SELECT entity_id, period_of(min(first_day)) AS first, period_of(least(max(last_day), current_date)) AS last
    FROM bank_accounts JOIN bank_imports USING (bank_id) JOIN bank_statements USING (import_id) GROUP BY entity_id
)
SELECT p.entity_id, p.period, md5(string_agg(change, ' ' ORDER BY change)) AS situation
FROM reach
JOIN accounting_periods p ON p.entity_id = reach.entity_id AND p.period BETWEEN first AND last AND status <> 'CLOSED'
JOIN changes c ON c.entity_id = p.entity_id AND c.period <= p.period
GROUP BY p.entity_id, p.period ORDER BY p.entity_id, p.period
