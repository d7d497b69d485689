-- Those that bear on a month, as far as they do: an end that is still to come is left out, so that
-- setting it makes no earlier seal stale.
CREATE OR REPLACE FUNCTION schedules_of(p_entity text, p_period integer)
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

GRANT EXECUTE ON FUNCTION schedules_of TO finance_reader;
