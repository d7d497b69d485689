SELECT DISTINCT unnest(accounts) AS account
FROM sections JOIN accounting_periods USING (entity_id, period) JOIN entities USING (entity_id)
WHERE chart = %(chart)s AND status = 'CLOSED'
