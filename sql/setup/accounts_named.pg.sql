-- The accounts that something other than a posting depends on.
SELECT DISTINCT ON (account) account, named_by
FROM (
    SELECT entity_id, unnest(ARRAY[debit, credit, aged_account]) AS account, 'a schedule' AS named_by
    FROM (SELECT DISTINCT ON (entity_id, name) * FROM schedules ORDER BY entity_id, name, import_id DESC) AS latest
    UNION ALL
    SELECT entity_id, jsonb_array_elements(parts) ->> 'account', 'a posting rule'
    FROM (SELECT DISTINCT ON (entity_id, rule, valid_from) * FROM posting_rules
          ORDER BY entity_id, rule, valid_from, version DESC) AS latest
    UNION ALL
    SELECT DISTINCT entity_id, account, 'a wallet' FROM wallets
    UNION ALL
    SELECT entity_id, account, 'a bank statement' FROM bank_accounts
) AS named
JOIN entities USING (entity_id)
WHERE chart = %(chart)s
ORDER BY account, named_by
