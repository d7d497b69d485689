CREATE OR REPLACE FUNCTION renew_chart_versions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    UPDATE charts SET version = DEFAULT;
    RETURN NULL;
END $$;

-- Why each account cannot take the currency beside it. Those that can are left out.
-- `cause` is the message, and `fault` its English.
CREATE OR REPLACE FUNCTION posting_faults(p_entity text, p_accounts text[], p_currencies text[])
RETURNS TABLE (account text, currency text, fault text, cause jsonb) STABLE
BEGIN ATOMIC
    SELECT account, currency, worded(cause), cause FROM (
        SELECT account, given.currency, CASE
            WHEN a.code IS NULL THEN message('account {account} is not in the chart', jsonb_build_object('account', account))
            WHEN a.code IN (SELECT parent FROM chart_of_accounts JOIN entities USING (chart) WHERE entity_id = p_entity)
                THEN message('account {account} has sub-accounts: post to one of them', jsonb_build_object('account', account))
            WHEN NOT EXISTS (SELECT FROM currencies WHERE code = given.currency)
                THEN message('{currency} is not an ISO 4217 currency', jsonb_build_object('currency', given.currency))
            WHEN a.currency <> given.currency
                THEN message('account {account} is kept in {kept_in} and takes no {currency}',
                             jsonb_build_object('account', account, 'kept_in', a.currency, 'currency', given.currency))
        END AS cause
        FROM entities e CROSS JOIN unnest(p_accounts, p_currencies) AS given (account, currency)
        LEFT JOIN chart_of_accounts a ON a.chart = e.chart AND a.code = account
        WHERE e.entity_id = p_entity
    ) AS judged WHERE cause IS NOT NULL;
END;

-- One account's fault, or else null, having marked it as in use.
CREATE OR REPLACE FUNCTION admit_posting(p_entity text, p_account text, p_currency text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE fault jsonb;
BEGIN
    IF EXISTS (SELECT FROM accounts_in_use
               WHERE entity_id = p_entity AND account = p_account AND currency = p_currency) THEN
        RETURN NULL;
    END IF;
    LOCK TABLE chart_of_accounts IN ROW SHARE MODE;  -- waits for a chart import
    SELECT found.cause INTO fault FROM posting_faults(p_entity, ARRAY[p_account], ARRAY[p_currency]) AS found;
    IF fault IS NULL THEN
        INSERT INTO accounts_in_use SELECT entity_id, p_account, p_currency FROM entities WHERE entity_id = p_entity;
    END IF;
    RETURN fault;
END $$;

GRANT EXECUTE ON FUNCTION posting_faults TO finance_reader;
