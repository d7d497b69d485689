CREATE OR REPLACE FUNCTION renew_chart_versions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    UPDATE charts SET version = DEFAULT;
    RETURN NULL;
END $$;

-- Why each account cannot take the currency beside it. Those that can are left out.
CREATE OR REPLACE FUNCTION posting_faults(p_entity text, p_accounts text[], p_currencies text[])
RETURNS TABLE (account text, currency text, fault text) STABLE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT account, given.currency, CASE
            WHEN a.code IS NULL THEN format('account %s is not in the chart', account)
            WHEN a.code IN (SELECT parent FROM chart_of_accounts JOIN entities USING (chart) WHERE entity_id = p_entity)
                THEN format('account %s has sub-accounts: post to one of them', account)
            WHEN NOT EXISTS (SELECT FROM currencies WHERE code = given.currency)
                THEN format('%s is not an ISO 4217 currency', given.currency)
            WHEN a.currency <> given.currency
                THEN format('account %s is kept in %s and takes no %s', account, a.currency, given.currency)
        END AS fault
        FROM entities e CROSS JOIN unnest(p_accounts, p_currencies) AS given (account, currency)
        LEFT JOIN chart_of_accounts a ON a.chart = e.chart AND a.code = account
        WHERE e.entity_id = p_entity
    ) AS judged WHERE fault IS NOT NULL;
END;

-- One account's fault, or else null, having marked it as in use.
CREATE OR REPLACE FUNCTION admit_posting(p_entity text, p_account text, p_currency text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE fault text;
BEGIN
    IF EXISTS (SELECT FROM accounts_in_use
               WHERE entity_id = p_entity AND account = p_account AND currency = p_currency) THEN
        RETURN NULL;
    END IF;
    LOCK TABLE chart_of_accounts IN ROW SHARE MODE;  -- waits for a chart import
    SELECT found.fault INTO fault FROM posting_faults(p_entity, ARRAY[p_account], ARRAY[p_currency]) AS found;
    IF fault IS NULL THEN
        INSERT INTO accounts_in_use SELECT entity_id, p_account, p_currency FROM entities WHERE entity_id = p_entity;
    END IF;
    RETURN fault;
END $$;

GRANT EXECUTE ON FUNCTION posting_faults TO finance_reader;
