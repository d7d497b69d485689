-- A period is a month written as an integer: 202612.
CREATE OR REPLACE FUNCTION period_of(day date) RETURNS integer IMMUTABLE PARALLEL SAFE
    RETURN (date_part('year', day) * 100 + date_part('month', day))::integer;

CREATE OR REPLACE FUNCTION first_day(period integer) RETURNS date IMMUTABLE PARALLEL SAFE
    RETURN make_date(period / 100, period % 100, 1);

CREATE OR REPLACE FUNCTION next_period(period integer) RETURNS integer IMMUTABLE PARALLEL SAFE
    RETURN period + CASE WHEN period % 100 = 12 THEN 89 ELSE 1 END;

CREATE OR REPLACE FUNCTION period_label(period integer) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN overlay(period::text PLACING '-' FROM 5 FOR 0);

CREATE OR REPLACE FUNCTION cutoff_of(p_entity entities, p_period integer) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (first_day(next_period(p_period)) + p_entity.cutoff_days)::timestamp AT TIME ZONE p_entity.timezone;
END $$;

-- Every month gets its row at once, so that a payment always has a row to lock.
CREATE OR REPLACE FUNCTION add_periods(p_entity entities) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO accounting_periods (entity_id, period, cutoff_at)
    SELECT p_entity.entity_id, period_of(month::date), cutoff_of(p_entity, period_of(month::date))
    FROM generate_series(first_day(p_entity.first_period)::timestamp, '2099-12-01', '1 month') AS month
    ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION open_periods() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM add_periods(NEW);
    INSERT INTO audit_log (action, entity_id, detail) VALUES ('entity added', NEW.entity_id, to_jsonb(NEW));
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION guard_periods() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    IF (OLD.status, NEW.status) = ('OPEN', 'OPEN') AND to_jsonb(NEW) - 'cutoff_at' = to_jsonb(OLD) - 'cutoff_at' THEN
        RETURN NEW;  -- the entity's cut-off days have changed
    END IF;
    IF (OLD.status, NEW.status) NOT IN (('OPEN', 'CLOSING'), ('CLOSING', 'OPEN'), ('CLOSING', 'CLOSED')) THEN
        RAISE EXCEPTION '% cannot go from % to %', period_label(OLD.period), OLD.status, NEW.status;
    END IF;
    INSERT INTO audit_log (action, entity_id, period) VALUES ('period ' || NEW.status, NEW.entity_id, NEW.period);
    RETURN NEW;
END $$;

-- Whoever waits for a lock must then see what its holder committed.
CREATE OR REPLACE FUNCTION require_read_committed() RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'This runs at the READ COMMITTED isolation level only';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION entity_named(p_entity text) RETURNS entities LANGUAGE plpgsql STABLE AS $$
DECLARE entity entities;
BEGIN
    SELECT * INTO entity FROM entities WHERE entity_id = p_entity AND is_own(entity_id);
    IF NOT FOUND THEN
        PERFORM refuse(message('There is no entity {entity}', jsonb_build_object('entity', p_entity)));
    END IF;
    RETURN entity;
END $$;

-- Freezing, posting vouchers, sealing and signing off take turns on an entity.
CREATE OR REPLACE FUNCTION lock_entity(p_entity text) RETURNS entities LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_read_committed();
    PERFORM FROM entities WHERE entity_id = p_entity AND is_own(entity_id) FOR NO KEY UPDATE;
    RETURN entity_named(p_entity);
END $$;

-- Why nothing can be booked on this day; null when it can.
CREATE OR REPLACE FUNCTION date_fault(p_entity text, p_day date, p_is_voucher boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    month_status text;
    facts jsonb;
BEGIN
    IF p_day > current_date + interval '1 year' THEN
        RETURN message('{day} is more than a year ahead', jsonb_build_object('day', day_value(p_day)));
    END IF;
    SELECT status INTO month_status FROM accounting_periods
    WHERE entity_id = p_entity AND period = period_of(p_day);
    IF month_status = 'OPEN' OR month_status = 'CLOSING' AND p_is_voucher THEN
        RETURN NULL;
    END IF;
    facts := jsonb_build_object('day', day_value(p_day), 'month', period_label(period_of(p_day)), 'entity', p_entity);
    RETURN CASE
        WHEN month_status = 'CLOSING' THEN message('{month} of {entity} is CLOSING: use a date in an open month', facts)
        WHEN month_status = 'CLOSED' THEN message('{month} of {entity} is CLOSED: use a date in an open month', facts)
        WHEN EXISTS (SELECT FROM entities WHERE entity_id = p_entity) THEN message('{day} is before the first period of {entity}', facts)
        ELSE message('there is no entity {entity}', facts)
    END;
END $$;

GRANT EXECUTE ON FUNCTION period_of, first_day, next_period, period_label, date_fault TO finance_reader;
