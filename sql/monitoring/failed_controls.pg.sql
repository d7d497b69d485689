-- One index lookup for each month and control, however many results have piled up.
SELECT m.entity_id AS entity, period_label(m.period) AS period, named.control
FROM (${monitoring/unfinished_months}) AS m
CROSS JOIN unnest(%(controls)s::text[]) AS named (control)
WHERE NOT (
    SELECT passed FROM control_results c
    WHERE c.entity_id = m.entity_id AND c.period = m.period AND c.control = named.control
    ORDER BY checked_at DESC LIMIT 1
)
