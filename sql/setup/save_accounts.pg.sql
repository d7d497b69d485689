WITH named AS (INSERT INTO charts VALUES (%(chart)s) ON CONFLICT DO NOTHING)
INSERT INTO chart_of_accounts
SELECT %(chart)s, code, name, type, parent, monetary, by_party, roles, currency, normal_side
FROM jsonb_populate_recordset(NULL::chart_of_accounts, %(accounts)s)
ON CONFLICT (chart, code) DO UPDATE SET
    name = excluded.name, type = excluded.type, parent = excluded.parent, monetary = excluded.monetary,
    by_party = excluded.by_party, roles = excluded.roles, currency = excluded.currency,
    normal_side = excluded.normal_side
