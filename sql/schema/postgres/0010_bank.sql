-- An account of the ledger, in one currency, that is reconciled with a bank's statements.
CREATE TABLE bank_accounts (
    bank_id   integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    entity_id text NOT NULL REFERENCES entities,
    account   text NOT NULL,
    currency  text NOT NULL REFERENCES currencies,
    UNIQUE (entity_id, account, currency)
);

-- The lines that an import added are one Parquet object in the locked bucket; null when it added none.
CREATE TABLE bank_imports (
    import_id   uuid PRIMARY KEY,
    bank_id     integer NOT NULL REFERENCES bank_accounts,
    file        text NOT NULL,
    stored      jsonb,
    imported_by text NOT NULL DEFAULT session_user,
    imported_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON bank_imports (bank_id);

CREATE TABLE bank_statements (
    position      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    import_id     uuid NOT NULL REFERENCES bank_imports,
    -- The bank's own names for the account and the statement.
    bank_account  text NOT NULL,
    name          text NOT NULL,
    first_day     date NOT NULL,
    last_day      date NOT NULL,
    closing_minor numeric,
    digest        text NOT NULL,
    -- The bank's balance before every line imported so far; null while no statement has given a balance.
    origin_minor  numeric
);
CREATE INDEX ON bank_statements (import_id);

-- What each import added on each day. ClickHouse's lines are proved against these.
CREATE TABLE bank_days (
    import_id   uuid REFERENCES bank_imports,
    day         date,
    line_count  bigint NOT NULL,
    total_minor numeric NOT NULL,
    checksum    numeric NOT NULL,
    PRIMARY KEY (import_id, day)
);

-- An item is named ID:LINE, by its transaction, voucher or import. A decision counts from its month on.
CREATE TABLE bank_decisions (
    decision_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    bank_id     integer NOT NULL REFERENCES bank_accounts,
    period      integer NOT NULL,
    kind        text NOT NULL CHECK (kind IN ('MATCH', 'UNMATCH', 'EXPLAIN')),
    items       text[] NOT NULL CHECK (cardinality(items) BETWEEN 1 AND 1000),
    note        text NOT NULL CHECK (length(note) <= 1000),
    -- The voucher that books a bank line. The match waits for its line to be posted.
    voucher_id  uuid REFERENCES journal_vouchers,
    decided_by  text NOT NULL DEFAULT session_user REFERENCES people,
    decided_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON bank_decisions (bank_id, period);

-- What a month's rows in ClickHouse's bank_items were worked out from, and the parts that hold them.
CREATE TABLE reconciliations (
    bank_id integer REFERENCES bank_accounts,
    period  integer,
    inputs  text NOT NULL,
    parts   text NOT NULL,
    PRIMARY KEY (bank_id, period)
);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bank_imports
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bank_statements
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bank_days
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bank_decisions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

GRANT SELECT ON bank_accounts, bank_imports, bank_statements, bank_days, bank_decisions TO finance_reader;
GRANT INSERT ON bank_accounts, bank_statements, bank_days TO finance_service;
GRANT INSERT (import_id, bank_id, file, stored) ON bank_imports TO finance_service;
GRANT SELECT, INSERT, UPDATE, DELETE ON reconciliations TO finance_service;
GRANT INSERT (bank_id, period, kind, items, note, voucher_id) ON bank_decisions TO finance_preparer, finance_approver;
