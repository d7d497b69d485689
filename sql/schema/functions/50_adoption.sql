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

-- The earlier ledger's vouchers name no entity and no amount, so only a person can say that they are all in.
CREATE OR REPLACE FUNCTION awaits_earlier_vouchers(p_entity text) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM adopted_periods WHERE entity_id = p_entity)
       AND NOT EXISTS (SELECT FROM confirmed_adoptions WHERE entity_id = p_entity);

CREATE OR REPLACE FUNCTION confirm_adoption(p_entity text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM require_person('approver');
    PERFORM lock_entity(p_entity);
    IF NOT EXISTS (SELECT FROM adopted_periods WHERE entity_id = p_entity) THEN
        PERFORM refuse(message('{entity} was not adopted from an earlier ledger.', jsonb_build_object('entity', p_entity)));
    END IF;
    INSERT INTO confirmed_adoptions (entity_id) VALUES (p_entity) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        INSERT INTO audit_log (action, entity_id, detail)
        SELECT 'earlier vouchers confirmed', p_entity, jsonb_build_object('posted_vouchers', count(*))
        FROM journal_vouchers WHERE entity_id = p_entity AND status = 'POSTED' AND NOT generated;
    END IF;
END $$;

-- An adopted table keeps accounts as numbers, so a payment to 0110 would be booked to 110.
CREATE OR REPLACE FUNCTION guard_numbered_accounts() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM refuse(message(
        'This ledger''s payments keep accounts as numbers, and cannot tell {code} and {other} apart. Give one another code.',
        jsonb_build_object('code', min(code), 'other', max(code))))
    FROM chart_of_accounts WHERE is_adopted() AND code ~ '^[0-9]+$'
    GROUP BY chart, ltrim(code, '0') HAVING count(*) > 1 AND bool_or(code IN (SELECT code FROM new_rows));
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER numbered_accounts AFTER INSERT ON chart_of_accounts REFERENCING NEW TABLE AS new_rows
    FOR EACH STATEMENT EXECUTE FUNCTION guard_numbered_accounts();

GRANT EXECUTE ON FUNCTION awaits_earlier_vouchers TO finance_reader;
GRANT EXECUTE ON FUNCTION confirm_adoption TO finance_approver;
