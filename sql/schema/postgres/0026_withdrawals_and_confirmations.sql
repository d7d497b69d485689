-- How many of its lines earlier imports had brought; null where that was not recorded.
ALTER TABLE bank_imports ADD COLUMN known_count bigint;

CREATE TABLE bank_withdrawals (
    import_id    uuid PRIMARY KEY REFERENCES bank_imports,
    -- Numbered with the statements, since the latest of either holds the account's origin.
    position     bigint NOT NULL DEFAULT nextval('bank_statements_position_seq'),
    origin_minor numeric,
    reason       text NOT NULL,
    withdrawn_by text NOT NULL DEFAULT session_user REFERENCES people,
    withdrawn_at timestamptz NOT NULL DEFAULT now()
);

-- What a bank or a gateway has confirmed ahead of its statement: to an application, or in an imported advice.
CREATE TABLE bank_confirmations (
    confirmation_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    bank_id         integer NOT NULL REFERENCES bank_accounts,
    idempotency_key uuid UNIQUE,
    import_id       uuid REFERENCES bank_imports,
    -- The bank's own name for the advice.
    advice          text NOT NULL DEFAULT '',
    day             date NOT NULL,
    amount_minor    bigint NOT NULL,
    fee_minor       bigint NOT NULL,
    reference       text NOT NULL,
    description     text NOT NULL,
    recorded_by     text NOT NULL DEFAULT session_user,
    recorded_at     timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(idempotency_key, import_id) = 1)
);
CREATE INDEX ON bank_confirmations (bank_id, day);
CREATE INDEX ON bank_confirmations (import_id) WHERE import_id IS NOT NULL;

-- What ClickHouse's copy of a month's confirmations was worked out from, and the parts that hold it.
CREATE TABLE confirmed_months (
    bank_id integer REFERENCES bank_accounts,
    period  integer,
    inputs  text NOT NULL,
    parts   text NOT NULL,
    PRIMARY KEY (bank_id, period)
);

-- FEES names the voucher that books a month's fees. Its items are IMPORT:0, for the imports that brought them.
ALTER TABLE bank_decisions DROP CONSTRAINT bank_decisions_kind_check,
    ADD CHECK (kind IN ('MATCH', 'UNMATCH', 'EXPLAIN', 'FEES'));

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bank_withdrawals
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bank_confirmations
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

GRANT SELECT ON bank_withdrawals, bank_confirmations TO finance_reader;
GRANT INSERT (known_count) ON bank_imports TO finance_service;
GRANT INSERT (bank_id, import_id, advice, day, amount_minor, fee_minor, reference, description)
    ON bank_confirmations TO finance_service;
GRANT SELECT, INSERT, UPDATE, DELETE ON confirmed_months TO finance_service;
