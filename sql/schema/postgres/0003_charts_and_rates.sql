CREATE TABLE chart_of_accounts (
    chart       text REFERENCES charts,
    code        text CHECK (code <> ''),
    name        text NOT NULL,
    type        text NOT NULL
                CHECK (type IN ('asset', 'liability', 'equity', 'income', 'expense', 'memo', 'clearing')),
    parent      text,
    monetary    boolean,
    by_party    boolean NOT NULL,
    roles       text[] NOT NULL,
    currency    text REFERENCES currencies,
    normal_side text CHECK (normal_side IN ('debit', 'credit')),
    PRIMARY KEY (chart, code),
    FOREIGN KEY (chart, parent) REFERENCES chart_of_accounts DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX ON chart_of_accounts (chart, parent);

CREATE FUNCTION renew_chart_versions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    UPDATE charts SET version = DEFAULT;
    RETURN NULL;
END $$;
CREATE TRIGGER renew_versions AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON chart_of_accounts
    FOR EACH STATEMENT EXECUTE FUNCTION renew_chart_versions();

-- Lets a chart import refuse a change that would strand postings, without reading the ledger.
-- Not unique: two first uses at once must not wait for each other. An adopted ledger's entities
-- are here before they are in `entities`.
CREATE TABLE accounts_in_use (
    entity_id text NOT NULL,
    account   text NOT NULL,
    currency  text NOT NULL
);
CREATE INDEX ON accounts_in_use (entity_id, account, currency);

-- Why each account cannot take the currency beside it. Those that can are left out.
CREATE FUNCTION posting_faults(p_entity text, p_accounts text[], p_currencies text[])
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
CREATE FUNCTION admit_posting(p_entity text, p_account text, p_currency text) RETURNS text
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

CREATE TABLE fx_rates (
    currency   text NOT NULL REFERENCES currencies,
    quote      text NOT NULL REFERENCES currencies CHECK (quote <> currency),
    source     text NOT NULL CHECK (source IN ('official', 'desk')),
    valid_from date NOT NULL,
    valid_to   date CHECK (valid_to - valid_from BETWEEN 0 AND 366),
    rate       numeric NOT NULL CHECK (rate > 0 AND rate < 1e9 AND min_scale(rate) <= 16),
    import_id  bigint NOT NULL REFERENCES audit_log,
    PRIMARY KEY (currency, quote, source, valid_from, import_id)
);
CREATE INDEX rates_with_an_end ON fx_rates (currency, quote, source, valid_from, valid_to) WHERE valid_to IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON fx_rates
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- The pair's own rate on a day. One with no end holds until the next, for seven days at most. Where several cover
-- the day, the latest import corrects the others.
CREATE FUNCTION quoted_rate(p_currency text, p_quote text, p_source text, p_day date) RETURNS numeric
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT trim_scale(rate) FROM (
            SELECT * FROM (
                SELECT * FROM fx_rates
                WHERE (currency, quote, source) = (p_currency, p_quote, p_source) AND valid_from BETWEEN p_day - 6 AND p_day
                ORDER BY valid_from DESC, import_id DESC LIMIT 1
            ) AS latest WHERE valid_to IS NULL
            UNION ALL
            SELECT * FROM fx_rates r
            WHERE (currency, quote, source) = (p_currency, p_quote, p_source)
              AND valid_from BETWEEN p_day - 366 AND p_day AND valid_to >= p_day
              AND import_id = (SELECT max(import_id) FROM fx_rates c
                               WHERE (c.currency, c.quote, c.source, c.valid_from) = (r.currency, r.quote, r.source, r.valid_from))
        ) AS covering
        ORDER BY import_id DESC, valid_from DESC
        LIMIT 1
    );
END $$;

-- {numerator, denominator}, so that an inverse or a cross rate is still rounded only once.
CREATE FUNCTION exchange_rate(p_currency text, p_quote text, p_source text, p_day date) RETURNS numeric[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    rate numeric;
    to_usd numeric[];
    from_usd numeric[];
BEGIN
    rate := quoted_rate(p_currency, p_quote, p_source, p_day);
    IF rate IS NOT NULL THEN
        RETURN ARRAY[rate, 1];
    END IF;
    rate := quoted_rate(p_quote, p_currency, p_source, p_day);
    IF rate IS NOT NULL THEN
        RETURN ARRAY[1, rate];
    END IF;
    IF 'USD' IN (p_currency, p_quote) THEN
        RETURN NULL;
    END IF;
    to_usd := exchange_rate(p_currency, 'USD', p_source, p_day);
    from_usd := exchange_rate('USD', p_quote, p_source, p_day);
    IF to_usd IS NULL OR from_usd IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY[to_usd[1] * from_usd[1], to_usd[2] * from_usd[2]];
END $$;

-- The desk's rates that start at an instant and not with a day.
CREATE TABLE desk_quotes (
    currency  text NOT NULL REFERENCES currencies,
    quote     text NOT NULL REFERENCES currencies CHECK (quote <> currency),
    valid_at  timestamptz NOT NULL,
    rate      numeric NOT NULL CHECK (rate > 0 AND rate < 1e9 AND min_scale(rate) <= 16),
    import_id bigint NOT NULL REFERENCES audit_log,
    PRIMARY KEY (currency, quote, valid_at, import_id)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON desk_quotes
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- The rate of an instant: the desk's latest quote on that day, else the desk's rate for the day, else the
-- official one. The day is that of the zone.
CREATE FUNCTION rate_at(p_currency text, p_quote text, p_instant timestamptz, p_timezone text, OUT rate numeric[], OUT source text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    day date := p_instant AT TIME ZONE p_timezone;
    midnight timestamptz := day::timestamp AT TIME ZONE p_timezone;
BEGIN
    SELECT quoted.rate INTO rate FROM (VALUES (p_currency, p_quote), (p_quote, p_currency)) AS pair (currency, quote),
    LATERAL (
        SELECT valid_at, CASE q.currency WHEN p_currency THEN ARRAY[q.rate, 1] ELSE ARRAY[1, q.rate] END AS rate
        FROM desk_quotes q WHERE (q.currency, q.quote) = (pair.currency, pair.quote) AND valid_at BETWEEN midnight AND p_instant
        ORDER BY valid_at DESC, import_id DESC LIMIT 1
    ) AS quoted ORDER BY valid_at DESC LIMIT 1;
    rate := coalesce(rate, exchange_rate(p_currency, p_quote, 'desk', day));
    source := CASE WHEN rate IS NULL THEN 'official' ELSE 'desk' END;
    rate := coalesce(rate, exchange_rate(p_currency, p_quote, 'official', day));
END $$;

GRANT SELECT ON chart_of_accounts, accounts_in_use, fx_rates, desk_quotes TO finance_reader;
GRANT INSERT, UPDATE ON chart_of_accounts TO finance_service;
GRANT INSERT ON fx_rates, desk_quotes TO finance_service;
GRANT EXECUTE ON FUNCTION posting_faults, quoted_rate, exchange_rate, rate_at TO finance_reader;
