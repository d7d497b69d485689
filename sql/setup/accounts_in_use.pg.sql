SELECT account, array_agg(DISTINCT u.currency) AS currencies
FROM accounts_in_use u JOIN entities USING (entity_id)
WHERE chart = %(chart)s
GROUP BY account
