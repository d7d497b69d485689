-- The entities for which a login has its roles. Empty means all of them. There is no foreign key, and removing an
-- entity leaves its id here, since a list that became empty would open every entity.
ALTER TABLE people ADD COLUMN entities text[] NOT NULL DEFAULT '{}';

-- The policies must be able to name these. Their bodies are in functions/06_own_entities.sql.
CREATE FUNCTION own_entities() RETURNS text[] RETURN NULL::text[];
CREATE FUNCTION own_documents() RETURNS SETOF text BEGIN ATOMIC SELECT ''; END;
CREATE FUNCTION may_change(p_kind text, p_target text) RETURNS boolean RETURN false;

-- A login that is limited to some entities reads and writes only the rows that meet the condition. The policy
-- only ever takes rows away, so those that an adopted table has of its own go on holding.
CREATE FUNCTION limit_rows(p_table regclass, p_condition text DEFAULT 'entity_id = ANY (own_entities())') RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT (SELECT relrowsecurity FROM pg_class WHERE oid = p_table) THEN
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', p_table);
        EXECUTE format('CREATE POLICY as_granted ON %s USING (true)', p_table);
    END IF;
    EXECUTE format('CREATE POLICY own_entities ON %s AS RESTRICTIVE USING (own_entities() IS NULL OR %s)', p_table, p_condition);
END $$;

-- `transactions` follows with the first limited login: see limit_payments.
SELECT limit_rows(name) FROM unnest('{
    entities, accounting_periods, accounts_in_use, journal_vouchers, seals, control_results, sections, month_runs,
    bank_accounts, wallets, posting_rules, schedules, adopted_periods, confirmed_adoptions, converted_payments
}'::regclass[]) AS name;

-- A condition reads other tables under their own policies.
SELECT limit_rows(name::regclass, condition) FROM (VALUES
    ('voucher_lines', 'EXISTS (SELECT FROM journal_vouchers v WHERE v.tx_id = voucher_lines.tx_id)'),
    ('voucher_attachments', 'EXISTS (SELECT FROM journal_vouchers v WHERE v.tx_id = voucher_attachments.tx_id)'),
    ('archives', 'seal_hash IN (SELECT seal_hash FROM seals)'),
    ('sealed_documents', 'sha256 IN (SELECT own_documents())'),
    ('bank_imports', 'bank_id IN (SELECT bank_id FROM bank_accounts)'),
    ('bank_confirmations', 'bank_id IN (SELECT bank_id FROM bank_accounts)'),
    ('bank_decisions', 'bank_id IN (SELECT bank_id FROM bank_accounts)
                        AND (voucher_id IS NULL OR EXISTS (SELECT FROM journal_vouchers WHERE tx_id = voucher_id))'),
    ('bank_statements', 'import_id IN (SELECT import_id FROM bank_imports)'),
    ('bank_days', 'import_id IN (SELECT import_id FROM bank_imports)'),
    ('bank_withdrawals', 'import_id IN (SELECT import_id FROM bank_imports)'),
    ('entries', 'EXISTS (SELECT FROM transactions t WHERE t.tx_id = leg_id(entry_id, 1) AND entity_id = ANY (own_entities()))'),
    ('leg_rates', 'EXISTS (SELECT FROM transactions t WHERE t.tx_id = leg_rates.tx_id AND entity_id = ANY (own_entities()))'),
    ('charts', 'chart IN (SELECT chart FROM entities)'),
    ('chart_of_accounts', 'chart IN (SELECT chart FROM entities)'),
    ('proposals', 'may_change(kind, target)'),
    -- A statement's layout names its account as ENTITY/CODE, in capitals.
    ('layouts', $$coalesce(fields ->> 'account', '') = ''
                  OR split_part(fields ->> 'account', '/', 1) IN (SELECT upper(entity_id) FROM entities)$$),
    ('people', 'entities <@ own_entities()'),
    ('shortfalls', 'false'),
    ('audit_log', $$entity_id = ANY (own_entities())
                    OR entity_id IS NULL AND (action = 'rates imported' OR detail ->> 'chart' IN (SELECT chart FROM charts))$$)
) AS conditions (name, condition);

CREATE POLICY own_entries ON audit_log AS RESTRICTIVE FOR INSERT
    WITH CHECK (own_entities() IS NULL OR entity_id = ANY (own_entities()));
