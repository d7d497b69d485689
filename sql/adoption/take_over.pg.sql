-- After the migrations: what they could not know of the ledger that they found.
DO $$
DECLARE granted record;
BEGIN
    CREATE OR REPLACE FUNCTION is_adopted() RETURNS boolean IMMUTABLE RETURN true;
    ALTER TYPE leg ALTER ATTRIBUTE debit TYPE bigint, ALTER ATTRIBUTE credit TYPE bigint;
    ALTER TABLE transactions
        ALTER recorded_at SET DEFAULT statement_timestamp(), ALTER event_ts SET DEFAULT now(),
        ALTER channel SET DEFAULT '', ALTER tx_type SET DEFAULT '', ALTER cost_center SET DEFAULT '',
        ALTER counterparty_id SET DEFAULT 0, ALTER idempotency_key DROP NOT NULL, ALTER account_id DROP NOT NULL;
    GRANT EXECUTE ON FUNCTION transaction_digest TO PUBLIC;  -- whoever writes a row computes its digest

    -- The amounts on record depend on these exponents, whatever ISO 4217 says.
    INSERT INTO currencies SELECT code, minor_units FROM before_adoption.currencies;
    INSERT INTO adopted_periods SELECT entity_id, period, status FROM before_adoption.accounting_periods;
    WITH alike AS (
        SELECT DISTINCT entity_id, period_of(accounting_date) AS period, debit_account, credit_account, currency,
                        status <> 'REJECTED' AS has_lines
        FROM transactions WHERE accounting_date BETWEEN '1971-01-01' AND '2099-12-31'
    ), months AS (
        INSERT INTO adopted_periods SELECT DISTINCT entity_id, period FROM alike ON CONFLICT DO NOTHING
    )
    INSERT INTO accounts_in_use
    SELECT DISTINCT entity_id, unnest(ARRAY[debit_account, credit_account]), currency FROM alike WHERE has_lines;

    -- Whoever read the ledger's own may read those that took their names.
    FOR granted IN
        SELECT relname, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS reader
        FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = 'before_adoption'::regnamespace AND relname IN ('currencies', 'accounting_periods')
          AND privilege_type = 'SELECT'
    LOOP
        EXECUTE format('GRANT SELECT ON public.%%I TO %%s', granted.relname, granted.reader);
    END LOOP;
    INSERT INTO audit_log (action) VALUES ('ledger adopted');
    ANALYZE transactions;
END $$
