-- The usual way to debit a balance: lock its row, insert the payment behind a row trigger, update the row.
-- Nothing replicates these tables, and they have no outbox.
CREATE SCHEMA plain;
CREATE TABLE plain.months AS
SELECT 'E01'::text AS entity, to_char(current_date + ahead, 'YYYYMM')::integer AS month, 'OPEN'::text AS state
FROM (VALUES (0), (31)) AS days (ahead);
CREATE TABLE plain.wallets (id bigint PRIMARY KEY, funds bigint NOT NULL);
CREATE TABLE plain.payments (
    id uuid PRIMARY KEY, request uuid NOT NULL UNIQUE, entity text NOT NULL, channel text NOT NULL, kind text NOT NULL,
    instant timestamptz NOT NULL, day date NOT NULL, wallet bigint NOT NULL REFERENCES plain.wallets,
    debit bigint NOT NULL, credit bigint NOT NULL, centre text NOT NULL, party bigint NOT NULL,
    currency char(3) NOT NULL CHECK (currency ~ '^[A-Z]{3}$'), own bigint NOT NULL CHECK (own > 0),
    local bigint NOT NULL CHECK (local > 0), state text NOT NULL CHECK (state IN ('PENDING', 'CONFIRMED', 'REJECTED'))
);
CREATE FUNCTION plain.require_open_month() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM plain.months WHERE entity = NEW.entity AND month = to_char(NEW.day, 'YYYYMM')::integer AND state = 'OPEN';
    IF NOT FOUND THEN
        RAISE EXCEPTION 'that month is not open';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER require_open_month BEFORE INSERT ON plain.payments FOR EACH ROW EXECUTE FUNCTION plain.require_open_month();
GRANT USAGE ON SCHEMA plain TO finance_service;
GRANT ALL ON ALL TABLES IN SCHEMA plain TO finance_service;
