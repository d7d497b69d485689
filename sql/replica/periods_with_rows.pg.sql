SELECT DISTINCT period
FROM (SELECT entity_id, period FROM accounting_periods UNION SELECT entity_id, period FROM adopted_periods) AS p
CROSS JOIN LATERAL (
    SELECT FROM transactions t
    WHERE t.entity_id = p.entity_id
      AND accounting_date >= first_day(period) AND accounting_date < first_day(next_period(period))
    ORDER BY accounting_date LIMIT 1
) AS one_row
WHERE period <= period_of(current_date + 400)
