CREATE OR REPLACE FUNCTION is_awaited(p_entity text) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM adopted_periods WHERE entity_id = p_entity AND is_awaited);

-- Why an awaited entity takes no payment on this day; null when it does. Notes the accounts for adopt_entity.
CREATE OR REPLACE FUNCTION admit_awaited(p_entity text, p_day date, p_accounts text[], p_currency text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM FROM adopted_periods WHERE entity_id = p_entity FOR SHARE;  -- fails if it has been added since
    END IF;
    IF NOT isfinite(p_day) OR NOT EXISTS (
        SELECT FROM adopted_periods WHERE entity_id = p_entity AND period = period_of(p_day) AND status = 'OPEN'
    ) THEN
        RETURN format('%s is not in an open month of %s', p_day, p_entity);
    END IF;
    INSERT INTO accounts_in_use SELECT p_entity, unnest(p_accounts), p_currency
    EXCEPT SELECT * FROM accounts_in_use WHERE entity_id = p_entity AND account = ANY (p_accounts);
    RETURN NULL;
END $$;

-- Months that took no more payments stay so. None becomes CLOSED, which needs a seal.
CREATE OR REPLACE FUNCTION adopt_entity() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    spelled text := (SELECT min(entity_id) FROM adopted_periods WHERE lower(entity_id) = lower(NEW.entity_id));
    first_open integer := (SELECT min(period) FROM adopted_periods WHERE entity_id = NEW.entity_id AND status = 'OPEN');
    faults text;
BEGIN
    IF spelled IS NULL THEN
        RETURN NULL;
    ELSIF NOT is_awaited(NEW.entity_id) THEN
        RAISE EXCEPTION 'The ledger spells this entity %', spelled;
    ELSIF first_open < NEW.first_period THEN
        RAISE EXCEPTION '% of % takes payments, so the first period cannot be later', period_label(first_open), NEW.entity_id;
    END IF;
    PERFORM require_read_committed();
    LOCK TABLE transactions IN SHARE MODE;  -- waits for the payments that no chart has checked
    LOCK TABLE chart_of_accounts IN ROW SHARE MODE;  -- and for a chart import
    SELECT string_agg(fault, '; ' ORDER BY fault) INTO faults FROM (
        SELECT DISTINCT f.fault FROM accounts_in_use u, posting_faults(u.entity_id, ARRAY[u.account], ARRAY[u.currency]) f
        WHERE u.entity_id = NEW.entity_id ORDER BY 1 LIMIT 50
    ) AS found (fault);
    IF faults IS NOT NULL THEN
        RAISE EXCEPTION 'The chart % does not fit the payments that % has: %. Correct the chart and import it again.',
            NEW.chart, NEW.entity_id, faults;
    END IF;
    UPDATE accounting_periods SET status = 'CLOSING', frozen_at = clock_timestamp()
    WHERE entity_id = NEW.entity_id
      AND period <= (SELECT max(period) FROM adopted_periods WHERE entity_id = NEW.entity_id AND status <> 'OPEN');
    UPDATE adopted_periods SET is_awaited = false WHERE entity_id = NEW.entity_id;
    RETURN NULL;
END $$;
