-- name accounts_in_use: postgres
-- Sections add the accounts that only generated vouchers have posted to.
SELECT account, array_remove(array_agg(DISTINCT used.currency), NULL) AS currencies
FROM (
    SELECT entity_id, account, currency FROM accounts_in_use
    UNION ALL
    SELECT entity_id, unnest(accounts), NULL FROM sections WHERE source <> ALL (%(entered_sources)s)
) AS used
JOIN entities USING (entity_id)
WHERE chart = %(chart)s
GROUP BY account

-- name accounts_named: postgres
-- The accounts that something other than a posting depends on.
SELECT DISTINCT ON (account) account, named_by
FROM (
    SELECT entity_id, unnest(ARRAY[debit, credit, aged_account]) AS account, 'schedule' AS named_by
    FROM (SELECT DISTINCT ON (entity_id, name) * FROM schedules ORDER BY entity_id, name, import_id DESC) AS latest
    UNION ALL
    SELECT entity_id, jsonb_array_elements(parts) ->> 'account', 'rule'
    FROM (SELECT DISTINCT ON (entity_id, rule, valid_from) * FROM posting_rules
          ORDER BY entity_id, rule, valid_from, version DESC) AS latest
    UNION ALL
    SELECT DISTINCT entity_id, account, 'wallet' FROM wallets
    UNION ALL
    SELECT entity_id, account, 'bank_account' FROM bank_accounts
) AS named
JOIN entities USING (entity_id)
WHERE chart = %(chart)s
ORDER BY account, named_by

-- name save_accounts: postgres
WITH named AS (INSERT INTO charts VALUES (%(chart)s) ON CONFLICT DO NOTHING)
INSERT INTO chart_of_accounts
SELECT %(chart)s, code, name, type, parent, monetary, by_party, roles, currency, normal_side
FROM jsonb_populate_recordset(NULL::chart_of_accounts, %(accounts)s)
ON CONFLICT (chart, code) DO UPDATE SET
    name = excluded.name, type = excluded.type, parent = excluded.parent, monetary = excluded.monetary,
    by_party = excluded.by_party, roles = excluded.roles, currency = excluded.currency,
    normal_side = excluded.normal_side

-- name remove_accounts: postgres
DELETE FROM chart_of_accounts WHERE chart = %(chart)s AND code = ANY (%(codes)s)

-- name accounts_signed_off: postgres
SELECT DISTINCT unnest(accounts) AS account
FROM sections JOIN accounting_periods USING (entity_id, period) JOIN entities USING (entity_id)
WHERE chart = %(chart)s AND status = 'CLOSED'

-- name wallet_of_account: postgres
SELECT wallets.party FROM wallets JOIN entities USING (entity_id) WHERE chart = %(chart)s AND account = %(account)s LIMIT 1
