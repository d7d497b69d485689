-- name accounts_used: postgres
-- A seal's basis names the accounts that had lines or a role.
SELECT entity_id, account, min(period) AS since FROM seals, jsonb_array_elements_text(basis -> 'accounts') AS account
WHERE entity_id = ANY (%(entities)s) AND period <= %(through)s
GROUP BY entity_id, account ORDER BY entity_id COLLATE "C", account COLLATE "C"
