-- A period is a month written as an integer: 202612.
CREATE FUNCTION period_of(day date) RETURNS integer IMMUTABLE PARALLEL SAFE
    RETURN (date_part('year', day) * 100 + date_part('month', day))::integer;
CREATE FUNCTION first_day(period integer) RETURNS date IMMUTABLE PARALLEL SAFE
    RETURN make_date(period / 100, period % 100, 1);
CREATE FUNCTION next_period(period integer) RETURNS integer IMMUTABLE PARALLEL SAFE
    RETURN period + CASE WHEN period % 100 = 12 THEN 89 ELSE 1 END;
CREATE FUNCTION period_label(period integer) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN overlay(period::text PLACING '-' FROM 5 FOR 0);

CREATE TABLE currencies (
    code        text PRIMARY KEY CHECK (code ~ '^[A-Z]{3}$'),
    minor_units smallint NOT NULL CHECK (minor_units BETWEEN 0 AND 4)
);

-- While its version stands, a chart need not be read or hashed again.
CREATE TABLE charts (chart text PRIMARY KEY, version uuid NOT NULL DEFAULT gen_random_uuid());

CREATE TABLE entities (
    entity_id         text PRIMARY KEY CHECK (entity_id ~ '^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$'),
    name              text NOT NULL,
    tax_id            text NOT NULL,
    currency          text NOT NULL REFERENCES currencies,
    timezone          text NOT NULL,
    chart             text NOT NULL REFERENCES charts,
    first_period      integer NOT NULL CHECK (first_period BETWEEN 197101 AND 209912),
    year_end_month    smallint NOT NULL CHECK (year_end_month BETWEEN 1 AND 12),
    revalue           text NOT NULL CHECK (revalue IN ('monthly', 'yearly')),
    cutoff_days       smallint NOT NULL CHECK (cutoff_days BETWEEN 0 AND 366),
    -- The close that people asked for: the sensor works up to this month.
    requested_through integer,
    requested_at      timestamptz
);
CREATE UNIQUE INDEX entity_ids_differ_in_more_than_case ON entities (lower(entity_id));

CREATE TABLE accounting_periods (
    entity_id text REFERENCES entities,
    period    integer,
    status    text NOT NULL DEFAULT 'OPEN' CHECK (status IN ('OPEN', 'CLOSING', 'CLOSED')),
    cutoff_at timestamptz NOT NULL,
    frozen_at timestamptz,
    closed_by text,
    closed_at timestamptz,
    PRIMARY KEY (entity_id, period)
);

-- Every month gets its row at once, so that a payment always has a row to lock.
CREATE FUNCTION open_periods() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    INSERT INTO accounting_periods (entity_id, period, cutoff_at)
    SELECT NEW.entity_id, period_of(month::date),
           (month + make_interval(months => 1, days => NEW.cutoff_days)) AT TIME ZONE NEW.timezone
    FROM generate_series(first_day(NEW.first_period)::timestamp, '2099-12-01', '1 month') AS month;
    INSERT INTO audit_log (action, entity_id, detail) VALUES ('entity added', NEW.entity_id, to_jsonb(NEW));
    RETURN NULL;
END $$;
CREATE TRIGGER open_periods AFTER INSERT ON entities FOR EACH ROW EXECUTE FUNCTION open_periods();

CREATE FUNCTION guard_periods() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    IF (OLD.status, NEW.status) NOT IN (('OPEN', 'CLOSING'), ('CLOSING', 'OPEN'), ('CLOSING', 'CLOSED')) THEN
        RAISE EXCEPTION '% cannot go from % to %', period_label(OLD.period), OLD.status, NEW.status;
    END IF;
    INSERT INTO audit_log (action, entity_id, period) VALUES ('period ' || NEW.status, NEW.entity_id, NEW.period);
    RETURN NEW;
END $$;
CREATE TRIGGER guard BEFORE UPDATE ON accounting_periods FOR EACH ROW EXECUTE FUNCTION guard_periods();
CREATE TRIGGER keep BEFORE DELETE OR TRUNCATE ON accounting_periods
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Whoever waits for a lock must then see what its holder committed.
CREATE FUNCTION require_read_committed() RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'This runs at the READ COMMITTED isolation level only';
    END IF;
END $$;

CREATE FUNCTION entity_named(p_entity text) RETURNS entities LANGUAGE plpgsql STABLE AS $$
DECLARE entity entities;
BEGIN
    SELECT * INTO entity FROM entities WHERE entity_id = p_entity;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'There is no entity %', p_entity;
    END IF;
    RETURN entity;
END $$;

-- Freezing, posting vouchers, sealing and signing off take turns on an entity.
CREATE FUNCTION lock_entity(p_entity text) RETURNS entities LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_read_committed();
    PERFORM FROM entities WHERE entity_id = p_entity FOR NO KEY UPDATE;
    RETURN entity_named(p_entity);
END $$;

-- Why nothing can be booked on this day; null when it can.
CREATE FUNCTION date_fault(p_entity text, p_day date, p_is_voucher boolean) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE month_status text;
BEGIN
    IF p_day > current_date + interval '1 year' THEN
        RETURN format('%s is more than a year ahead', p_day);
    END IF;
    SELECT status INTO month_status FROM accounting_periods
    WHERE entity_id = p_entity AND period = period_of(p_day);
    IF month_status = 'OPEN' OR month_status = 'CLOSING' AND p_is_voucher THEN
        RETURN NULL;
    END IF;
    RETURN CASE
        WHEN month_status IS NOT NULL THEN format(
            '%s of %s is %s: use a date in an open month', period_label(period_of(p_day)), p_entity, month_status)
        WHEN EXISTS (SELECT FROM entities WHERE entity_id = p_entity) THEN
            format('%s is before the first period of %s', p_day, p_entity)
        ELSE format('there is no entity %s', p_entity)
    END;
END $$;

GRANT SELECT ON currencies, charts, entities, accounting_periods TO finance_reader;
GRANT INSERT ON charts, entities TO finance_service;
GRANT EXECUTE ON FUNCTION period_of, first_day, next_period, period_label, date_fault TO finance_reader;
