SELECT period FROM accounting_periods p GROUP BY period
HAVING bool_and(status <> 'OPEN' AND EXISTS (
    SELECT FROM seals s WHERE (s.entity_id, s.period) = (p.entity_id, p.period) AND s.sealed_at > p.frozen_at))
