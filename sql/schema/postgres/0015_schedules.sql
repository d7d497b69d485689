-- What recurs, in the functional currency. A later row of the same name replaces the earlier one.
CREATE TABLE schedules (
    entity_id    text REFERENCES entities,
    name         text,
    import_id    bigint REFERENCES audit_log,
    kind         text NOT NULL CHECK (kind IN ('straight_line', 'reversing', 'provision', 'income_tax')),
    debit        text NOT NULL,
    credit       text NOT NULL,
    first_period integer NOT NULL,
    amount_minor bigint NOT NULL,
    months       integer NOT NULL CHECK (months > 0),
    -- A straight line stops after this month, as when its asset is sold.
    last_period  integer,
    party        bigint NOT NULL,
    cost_center  text NOT NULL,
    -- Per cent: of each bucket of the aged account for a provision, of the result for income tax.
    percents     numeric[] NOT NULL,
    aged_account text NOT NULL,
    PRIMARY KEY (entity_id, name, import_id)
);
CREATE INDEX schedules_by_party ON schedules (party);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON schedules
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Those that bear on a month, as far as they do: an end that is still to come is left out, so that
-- setting it makes no earlier seal stale.
CREATE FUNCTION schedules_of(p_entity text, p_period integer)
RETURNS TABLE (
    name text, kind text, debit text, credit text, first_period integer, amount_minor bigint, months integer,
    last_period integer, party bigint, cost_center text, percents numeric[], aged_account text
) STABLE
BEGIN ATOMIC
    SELECT name, kind, debit, credit, first_period, amount_minor, months, CASE WHEN last_period < p_period THEN last_period END,
           party, cost_center, percents, aged_account
    FROM (SELECT DISTINCT ON (name) * FROM schedules WHERE entity_id = p_entity ORDER BY name, import_id DESC) AS latest
    WHERE first_period <= p_period
      AND (kind <> 'income_tax' OR p_period % 100 = (SELECT year_end_month FROM entities WHERE entity_id = p_entity));
END;

GRANT SELECT ON schedules TO finance_reader;
GRANT INSERT ON schedules TO finance_service;
GRANT EXECUTE ON FUNCTION schedules_of TO finance_reader;
