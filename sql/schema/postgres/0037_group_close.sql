-- A group's own entries. `lines` is [{"line", "amount_minor", "description"}], by line of the scheme and in the group's
-- currency, with debits positive. `digest` is what the approver approves.
CREATE TABLE group_vouchers (
    group_id        text REFERENCES groups,
    number          integer,
    name            text NOT NULL CHECK (name <> ''),
    accounting_date date NOT NULL,
    lines           jsonb NOT NULL,
    digest          text NOT NULL,
    reverses        integer,
    prepared_by     text NOT NULL DEFAULT session_user,
    prepared_at     timestamptz NOT NULL DEFAULT now(),
    status          text NOT NULL DEFAULT 'WAITING' CHECK (status IN ('WAITING', 'POSTED', 'REJECTED')),
    decided_by      text CHECK ((decided_by IS NULL) = (status = 'WAITING')),
    decided_at      timestamptz,
    reason          text NOT NULL DEFAULT '',
    PRIMARY KEY (group_id, number),
    FOREIGN KEY (group_id, reverses) REFERENCES group_vouchers,
    CHECK (status <> 'POSTED' OR decided_by <> prepared_by)
);
CREATE INDEX group_vouchers_by_name ON group_vouchers (group_id, accounting_date, name);
CREATE UNIQUE INDEX group_vouchers_are_reversed_once ON group_vouchers (group_id, reverses) WHERE status <> 'REJECTED';

CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON group_vouchers FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER decided_once BEFORE UPDATE ON group_vouchers
    FOR EACH ROW WHEN (OLD.status <> 'WAITING') EXECUTE FUNCTION refuse_change();
CREATE TRIGGER never_altered
    BEFORE UPDATE OF group_id, number, name, accounting_date, lines, digest, reverses, prepared_by, prepared_at
    ON group_vouchers FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- A seal's own text says what it rests on, so there is no basis here.
CREATE TABLE group_seals (
    group_id  text REFERENCES groups,
    period    integer,
    revision  integer,
    seal_hash text NOT NULL UNIQUE REFERENCES sealed_documents,
    PRIMARY KEY (group_id, period, revision)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON group_seals
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Groups' archives are recorded with the entities', so backups and locks find their objects too.
ALTER TABLE archives DROP CONSTRAINT archives_seal_hash_fkey, ADD FOREIGN KEY (seal_hash) REFERENCES sealed_documents;

SELECT limit_rows(name, 'group_id IN (SELECT own_groups())') FROM unnest('{group_vouchers, group_seals}'::regclass[]) AS name;

GRANT SELECT ON group_vouchers, group_seals TO finance_reader;
GRANT INSERT ON group_seals TO finance_service;
