CREATE TABLE control_results (
    entity_id  text NOT NULL,
    period     integer NOT NULL,
    control    text NOT NULL,
    -- What was checked: the digests of the lines read, or the state of the replica.
    state      text NOT NULL,
    passed     boolean NOT NULL,
    offenders  jsonb NOT NULL,
    checked_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON control_results (entity_id, period, control, checked_at);
CREATE INDEX failed_controls ON control_results (checked_at) WHERE NOT passed;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON control_results
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- A section is one entity's lines of one month and source. Its row says what the lines were last
-- proved equal to, and which ClickHouse parts held them and their balances then.
CREATE TABLE sections (
    entity_id    text REFERENCES entities,
    period       integer,
    source       text,
    inputs       text NOT NULL,
    parts        text NOT NULL,
    -- The origin of the replica's partition then, which a resync changes.
    replica      text NOT NULL,
    accounts     text[] NOT NULL,
    by_party     text[] NOT NULL,
    line_count   bigint NOT NULL,
    busiest_day  bigint NOT NULL,
    debit_minor  numeric NOT NULL,
    credit_minor numeric NOT NULL,
    digest       text NOT NULL,
    salt         bigint NOT NULL,
    checksum     numeric NOT NULL,
    -- An open month is proved up to an instant.
    horizon      timestamptz,
    PRIMARY KEY (entity_id, period, source)
);

-- One scan of a month of the replica serves every entity, for as long as its parts are the same.
CREATE TABLE replica_scans (
    period integer PRIMARY KEY,
    parts  text NOT NULL,
    salt   bigint NOT NULL,
    totals jsonb NOT NULL
);

-- The last Dagster run that worked on a month, and how its last step ended.
CREATE TABLE month_runs (
    entity_id text REFERENCES entities,
    period    integer,
    run_id    text NOT NULL,
    outcome   text NOT NULL CHECK (outcome IN ('done', 'waiting', 'failed')),
    message   text NOT NULL,
    ended_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (entity_id, period)
);

GRANT SELECT ON control_results, sections, month_runs TO finance_reader;
GRANT INSERT ON control_results TO finance_service;
GRANT SELECT, INSERT, UPDATE, DELETE ON sections, replica_scans TO finance_service;
GRANT INSERT, UPDATE ON month_runs TO finance_service;
