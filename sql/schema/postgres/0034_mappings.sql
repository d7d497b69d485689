-- The line of a scheme for an account, and for those of its descendants that have no row.
CREATE TABLE account_mappings (
    chart   text,
    account text,
    scheme  text CHECK (scheme ~ '^[a-z][a-z0-9_-]{0,31}$'),
    line    text NOT NULL CHECK (line <> ''),
    PRIMARY KEY (chart, account, scheme),
    FOREIGN KEY (chart, account) REFERENCES chart_of_accounts ON DELETE CASCADE
);
SELECT limit_rows('account_mappings', 'chart IN (SELECT chart FROM entities)');

-- A chart's version stands for its mappings too.
CREATE TRIGGER renew_versions AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON account_mappings
    FOR EACH STATEMENT EXECUTE FUNCTION renew_chart_versions();

-- The published figures of the fiscal year before the books' first. Debits are positive, and so is money that came in.
-- An entity with no lines can still change its year and its currency, so each row says which it was given for.
CREATE TABLE comparatives (
    entity_id    text REFERENCES entities ON DELETE CASCADE,
    scheme       text,
    part         text CHECK (part IN ('position', 'results', 'flows')),
    line         text,
    year_end     integer NOT NULL,
    currency     text NOT NULL REFERENCES currencies,
    amount_minor bigint NOT NULL,
    PRIMARY KEY (entity_id, scheme, part, line)
);
SELECT limit_rows('comparatives');

GRANT SELECT ON account_mappings, comparatives TO finance_reader;
GRANT INSERT, UPDATE, DELETE ON account_mappings TO finance_service;
GRANT INSERT, DELETE ON comparatives TO finance_service;
