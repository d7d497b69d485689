-- name accounts_used: postgres
-- A seal's basis names the accounts that had lines or a role. A restatement may name others than it was booked to.
SELECT entity_id, account, min(period) AS since
FROM (
    SELECT entity_id, period, jsonb_array_elements_text(basis -> 'accounts') FROM seals
    UNION ALL
    SELECT s.entity_id, period, account FROM restatements s JOIN restated_lines USING (tx_id),
        LATERAL (SELECT period FROM journal_vouchers WHERE tx_id = s.tx_id AND status = 'POSTED' OFFSET 0) AS posted
) AS used (entity_id, period, account)
WHERE entity_id = ANY (%(entities)s) AND period <= %(through)s
GROUP BY entity_id, account ORDER BY entity_id COLLATE "C", account COLLATE "C"
