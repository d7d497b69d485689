-- Sections add the accounts that only generated vouchers have posted to.
SELECT account, array_remove(array_agg(DISTINCT used.currency), NULL) AS currencies
FROM (
    SELECT entity_id, account, currency FROM accounts_in_use
    UNION ALL
    SELECT entity_id, unnest(accounts), NULL FROM sections WHERE source NOT IN ('OPERATION', 'ADJUSTMENT')
) AS used
JOIN entities USING (entity_id)
WHERE chart = %(chart)s
GROUP BY account
