-- The month through which an entity's seals were last found current, and the seal_inputs that they had then.
CREATE TABLE confirmed_seals (
    entity_id text PRIMARY KEY REFERENCES entities ON DELETE CASCADE,
    through   integer NOT NULL,
    inputs    text NOT NULL
);
SELECT limit_rows('confirmed_seals');

-- A row for each statement that changed rates, accounts, schedules or a seal. Rows are counted, since statements
-- may commit in any order.
CREATE TABLE input_changes (changed_at timestamptz NOT NULL DEFAULT now());
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON input_changes
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

GRANT SELECT ON confirmed_seals, input_changes TO finance_reader;
