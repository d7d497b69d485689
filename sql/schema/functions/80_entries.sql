CREATE OR REPLACE FUNCTION leg_id(p_id uuid, p_number integer) RETURNS uuid IMMUTABLE
    RETURN encode(substr(uuid_send(p_id), 1, 12) || int4send(p_number), 'hex')::uuid;

CREATE OR REPLACE FUNCTION entry_id_of(p_key uuid) RETURNS uuid IMMUTABLE
    RETURN encode(substr(sha256(uuid_send(p_key)), 1, 12) || int4send(0), 'hex')::uuid;

CREATE OR REPLACE FUNCTION leg_number(p_id uuid) RETURNS integer IMMUTABLE
    RETURN ('x' || right(p_id::text, 8))::bit(32)::integer;

CREATE OR REPLACE FUNCTION is_leg(p_tx_id uuid) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM entries WHERE entry_id = leg_id(p_tx_id, 0));

-- As they stand now: a leg that was carried into a later month has given way to its successor.
CREATE OR REPLACE FUNCTION legs_of(p_entry uuid) RETURNS SETOF transactions STABLE
BEGIN ATOMIC
    SELECT * FROM transactions t WHERE tx_id > p_entry AND tx_id <= leg_id(p_entry, -1)
      AND NOT EXISTS (SELECT FROM transactions next WHERE next.carried_from_tx_id = t.tx_id);
END;

CREATE OR REPLACE FUNCTION release_of(p_legs jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_agg(leg - '{release_to,event_ts,credit_party,debit_currency}'::text[] || jsonb_build_object(
            'debit', leg -> 'credit', 'credit', leg -> 'release_to', 'tx_type', 'RELEASE',
            'party', coalesce(leg -> 'credit_party', leg -> 'party')))
        FROM jsonb_array_elements(p_legs) AS leg WHERE leg ? 'release_to');
END $$;

-- Records an entry and returns its legs, for post_legs. A retry has none.
-- In plain steps: one large statement took longer to start than a whole entry takes to post.
CREATE OR REPLACE FUNCTION take_entry(p_entity entities, p_key uuid, p_legs jsonb, p_hold boolean, p_expires_in interval)
RETURNS leg[] LANGUAGE plpgsql AS $$
DECLARE
    id uuid := entry_id_of(p_key);
    hash bytea := sha256(jsonb_send(p_legs) || textsend(p_entity.entity_id) || boolsend(p_hold));
    release jsonb;
    made leg;
    legs leg[];
BEGIN
    IF (id IS NOT NULL AND hash IS NOT NULL AND jsonb_typeof(p_legs) = 'array' AND p_legs -> 0 IS NOT NULL
        AND p_legs -> 1000 IS NULL AND coalesce(p_expires_in > '0', true)) IS NOT TRUE THEN
        RAISE EXCEPTION 'An entry needs an idempotency key, an array of 1 to 1,000 legs, and an expiry in the future';
    ELSIF p_legs @? '$[*] ? (exists(@.rule) || exists(@.exchange_to))' THEN
        -- A retry is not expanded again: its rule or rate may have changed since.
        IF NOT EXISTS (SELECT FROM entries WHERE entry_id = id) THEN
            p_legs := expanded_legs(p_entity, p_legs);
            release := release_of(p_legs);
            PERFORM WHERE release -> 1000 IS NULL OR refuse('An entry puts at most 1,000 legs in escrow');
        END IF;
    END IF;
    INSERT INTO entries VALUES (id, p_key, hash, CASE WHEN p_hold THEN now() + coalesce(p_expires_in, '7 days') END, NULL, release)
    ON CONFLICT (entry_id) DO NOTHING;
    IF NOT FOUND THEN
        IF EXISTS (SELECT FROM entries WHERE entry_id = id AND (idempotency_key, request_hash) = (p_key, hash)) THEN
            RETURN NULL;
        END IF;
        RAISE EXCEPTION 'idempotency key reused: % belongs to an entry with other content', p_key;
    END IF;
    INSERT INTO outbox (entry_id, entity_id, event) VALUES (id, p_entity.entity_id, CASE WHEN p_hold THEN 'HELD' ELSE 'POSTED' END);
    FOR place IN 0 .. jsonb_array_length(p_legs) - 1 LOOP
        made := jsonb_populate_record(NULL::leg, checked_leg(p_legs -> place, release IS NOT NULL));
        made.tx_id := leg_id(id, place + 1);
        made.status := CASE WHEN p_hold THEN 'PENDING' ELSE 'CONFIRMED' END;
        IF made.currency <> p_entity.currency AND made.amount_lcy_minor IS NULL THEN
            made.amount_lcy_minor := convert_leg(made.tx_id, p_entity, made.currency, made.amount_minor, coalesce(made.event_ts, now()));
        END IF;
        legs := legs || made;
    END LOOP;
    RETURN legs;
END $$;

-- One statement for all of them, so that the guards take their locks once, and in order.
CREATE OR REPLACE FUNCTION post_legs(p_entity entities, p_legs leg[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM require_read_committed();
    END IF;
    INSERT INTO transactions (
        tx_id, entity_id, event_ts, accounting_date, status, debit_account, credit_account, currency, amount_minor,
        amount_lcy_minor, counterparty_id, credit_counterparty_id, reference, cost_center, tx_type, channel, account_id,
        debit_currency, credit_currency)
    SELECT tx_id, p_entity.entity_id, coalesce(event_ts, now()), coalesce(event_ts, now()) AT TIME ZONE p_entity.timezone,
           status, debit, credit, currency, amount_minor, coalesce(amount_lcy_minor, amount_minor),
           coalesce(nullif(party, 0), credit_party, 0), credit_party, reference, coalesce(cost_center, ''),
           coalesce(tx_type, ''), coalesce(channel, ''), account_id, debit_currency, credit_currency
    FROM unnest(p_legs);
    RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION post_entry(
    idempotency_key uuid, entity text, legs jsonb, hold boolean DEFAULT false, expires_in interval DEFAULT NULL
) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    owner entities := entity_in_any_case(entity);
    is_new boolean := post_legs(owner, take_entry(owner, idempotency_key, legs, coalesce(hold, false), expires_in));
BEGIN
    RETURN entry_id_of(idempotency_key);
END $$;

-- entries: [{"key", "legs", "hold", "expires_in"}]. All or none; returns their ids in order.
CREATE OR REPLACE FUNCTION post_entries(entity text, entries jsonb) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET plan_cache_mode = force_generic_plan AS $$
DECLARE owner entities := entity_in_any_case(entity);
BEGIN
    IF jsonb_array_length(entries) NOT BETWEEN 1 AND 10000 THEN
        RAISE EXCEPTION 'A batch has from 1 to 10,000 entries';
    END IF;
    -- Keys are taken in order, as wallets are, so that two batches cannot wait for each other.
    PERFORM post_legs(owner, ARRAY(
        SELECT unnest(take_entry(owner, key, legs, coalesce(hold, false), expires_in))
        FROM (SELECT * FROM jsonb_to_recordset(entries) AS (key uuid, legs jsonb, hold boolean, expires_in interval)
              ORDER BY key) AS given));
    RETURN ARRAY(SELECT entry_id_of((entry ->> 'key')::uuid) FROM jsonb_array_elements(entries) AS entry);
END $$;

-- Whatever changes an entry takes this first, so that its legs stay where they are.
CREATE OR REPLACE FUNCTION lock_entry(p_entry uuid, OUT entry entries, OUT entity_id text, OUT status text, OUT has_pending boolean)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require_read_committed();
    SELECT * INTO entry FROM entries WHERE entry_id = p_entry FOR NO KEY UPDATE;
    SELECT t.entity_id INTO entity_id FROM transactions t WHERE tx_id = leg_id(p_entry, 1);
    IF entry.entry_id IS NULL OR is_own(entity_id) IS NOT TRUE THEN
        RAISE EXCEPTION 'There is no entry %', p_entry;
    END IF;
    PERFORM share_lock(carry_lock(entity_id));
    SELECT CASE WHEN min(t.status) = max(t.status) THEN min(t.status) ELSE 'partly settled' END, bool_or(t.status = 'PENDING')
    INTO status, has_pending FROM legs_of(p_entry) t;
END $$;

-- Doing the same again changes nothing.
CREATE OR REPLACE FUNCTION settle_entry(p_entry uuid, p_event text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    held record := lock_entry(p_entry);
    wanted text := CASE p_event WHEN 'CAPTURED' THEN 'CONFIRMED' ELSE 'REJECTED' END;
BEGIN
    IF (held.entry).expires_at IS NULL THEN
        RAISE EXCEPTION 'Entry % is not a hold', p_entry;
    ELSIF held.status = wanted OR p_event = 'EXPIRED' AND NOT held.has_pending THEN
        RETURN;
    ELSIF NOT held.has_pending OR p_event = 'CAPTURED' AND held.status <> 'PENDING' THEN
        RAISE EXCEPTION 'Hold % is already %', p_entry,
            CASE held.status WHEN 'CONFIRMED' THEN 'captured' WHEN 'REJECTED' THEN 'voided or expired' ELSE held.status END;
    ELSIF p_event = 'CAPTURED' AND (held.entry).expires_at <= now() THEN
        RAISE EXCEPTION 'Hold % has expired', p_entry;
    END IF;
    UPDATE transactions SET status = wanted WHERE tx_id = ANY (ARRAY(SELECT tx_id FROM legs_of(p_entry) WHERE status = 'PENDING'));
    INSERT INTO outbox (entry_id, entity_id, event) VALUES (p_entry, held.entity_id, p_event);
END $$;

CREATE OR REPLACE FUNCTION capture_entry(id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp RETURN settle_entry(id, 'CAPTURED');

CREATE OR REPLACE FUNCTION void_entry(id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp RETURN settle_entry(id, 'VOIDED');

CREATE OR REPLACE VIEW open_holds WITH (security_invoker) AS
SELECT entry_id, entity_id, expires_at, currency, min(accounting_date) AS accounting_date, sum(amount_minor) AS amount_minor
FROM transactions JOIN entries ON entry_id = leg_id(tx_id, 0)
WHERE status = 'PENDING' GROUP BY entry_id, entity_id, currency;

-- One to a transaction: locks on the wallets of several entries would not be in order.
CREATE OR REPLACE FUNCTION expire_hold(p_entry uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
RETURN (SELECT settle_entry(entry_id, 'EXPIRED') FROM entries WHERE entry_id = p_entry AND expires_at <= now());

CREATE OR REPLACE FUNCTION release_key(p_entry uuid) RETURNS uuid IMMUTABLE RETURN md5('release ' || p_entry)::uuid;

-- By reverse_entry, or leg by leg in an import.
CREATE OR REPLACE FUNCTION is_reversed(p_entry uuid) RETURNS boolean STABLE
    RETURN EXISTS (SELECT FROM legs_of(p_entry) l JOIN transactions r ON r.reverses_tx_id = l.tx_id AND r.status <> 'REJECTED');

-- Moves an entry's money out of escrow, once, and returns the id of the entry that does so.
CREATE OR REPLACE FUNCTION release_entry(id uuid) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE held record := lock_entry(id);
BEGIN
    IF (held.entry).release IS NULL OR held.status <> 'CONFIRMED' THEN
        RAISE EXCEPTION 'Entry % has nothing posted in escrow', id;
    ELSIF is_reversed(id) THEN
        RAISE EXCEPTION 'Entry % is already reversed', id;
    ELSIF is_reversed(entry_id_of(release_key(id))) THEN
        RAISE EXCEPTION 'The release of entry % is already reversed. Post a new entry', id;
    END IF;
    RETURN post_entry(release_key(id), held.entity_id, (held.entry).release);
END $$;

-- The same legs with their sides swapped, at the same functional amounts, on a day or else today.
CREATE OR REPLACE FUNCTION reverse_entry(id uuid, idempotency_key uuid, chargeback boolean DEFAULT false, day date DEFAULT NULL)
RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
#variable_conflict use_column
DECLARE
    p_key ALIAS FOR idempotency_key;
    held record := lock_entry(id);
    reversal uuid := entry_id_of(p_key);
    hash bytea := sha256(convert_to(concat('reverse', id, chargeback, to_char(day, 'YYYY-MM-DD')), 'UTF8'));
BEGIN
    IF EXISTS (SELECT FROM entries WHERE entry_id = reversal AND request_hash = hash) THEN
        RETURN reversal;
    ELSIF is_reversed(id) THEN
        RAISE EXCEPTION 'Entry % is already reversed', id;
    ELSIF held.status <> 'CONFIRMED' THEN
        RAISE EXCEPTION 'Entry % is not posted, so it cannot be reversed. A hold is voided', id;
    ELSIF EXISTS (SELECT FROM legs_of((held.entry).reverses) WHERE tx_type = 'RELEASE') THEN
        RAISE EXCEPTION 'Entry % undoes a release, so it cannot be reversed. Post a new entry', id;
    ELSIF EXISTS (SELECT FROM entries e WHERE entry_id = entry_id_of(release_key(id))
                  AND NOT EXISTS (SELECT FROM entries r WHERE r.reverses = e.entry_id)) THEN
        RAISE EXCEPTION 'Entry % has left escrow. Reverse its release, %, first', id, entry_id_of(release_key(id));
    END IF;
    INSERT INTO entries (entry_id, idempotency_key, request_hash, reverses) VALUES (reversal, p_key, hash, id)
    ON CONFLICT (entry_id) DO NOTHING;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'idempotency key reused: % belongs to an entry with other content', p_key;
    END IF;
    INSERT INTO transactions (
        tx_id, reverses_tx_id, entity_id, accounting_date, status, tx_type, debit_account, credit_account, counterparty_id,
        credit_counterparty_id, currency, amount_minor, amount_lcy_minor, reference, cost_center, channel, account_id,
        debit_currency, credit_currency)
    SELECT leg_id(reversal, leg_number(tx_id) & 65535), tx_id, entity_id,
           coalesce(day, greatest(accounting_date, (now() AT TIME ZONE timezone)::date)),
           'CONFIRMED', CASE WHEN chargeback THEN 'CHARGEBACK' ELSE 'REVERSAL' END, credit_account, debit_account,
           coalesce(nullif(credit_counterparty_id, 0), counterparty_id), counterparty_id, t.currency, amount_minor,
           amount_lcy_minor, reference, cost_center, channel, account_id, credit_currency, debit_currency
    FROM legs_of(id) t JOIN entities USING (entity_id);
    INSERT INTO outbox (entry_id, entity_id, event) VALUES (id, held.entity_id, 'REVERSED'), (reversal, held.entity_id, 'POSTED');
    RETURN reversal;
END $$;

-- Call it in a transaction, and commit once the events are handled: until then no other consumer sees
-- them, and a rollback or a crash puts them back.
CREATE OR REPLACE FUNCTION take_events(most integer DEFAULT 1000)
RETURNS TABLE (event_id bigint, entry_id uuid, idempotency_key uuid, entity_id text, event text, happened_at timestamptz, legs jsonb)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
BEGIN ATOMIC
    WITH taken AS (
        DELETE FROM outbox WHERE event_id = ANY (ARRAY(
            SELECT event_id FROM outbox WHERE is_own(entity_id) ORDER BY event_id LIMIT most FOR UPDATE SKIP LOCKED))
        RETURNING *
    )
    SELECT event_id, entry_id, idempotency_key, entity_id, event, happened_at, (
        SELECT jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'debit', debit_account::text, 'credit', credit_account::text, 'currency', currency, 'amount_minor', amount_minor,
            'party', nullif(counterparty_id, 0), 'credit_party', credit_counterparty_id, 'reference', reference,
            'debit_currency', nullif(debit_currency, ''), 'credit_currency', nullif(credit_currency, ''),
            'amount_lcy_minor', CASE WHEN debit_currency <> '' OR credit_currency <> '' THEN amount_lcy_minor END)) ORDER BY tx_id)
        FROM legs_of(entry_id))
    FROM taken JOIN entries USING (entry_id) ORDER BY event_id;
END;

GRANT EXECUTE ON FUNCTION leg_id, leg_number TO finance_reader;
GRANT EXECUTE ON FUNCTION expire_hold TO finance_service;
GRANT EXECUTE ON FUNCTION post_entry, post_entries, capture_entry, void_entry, release_entry, reverse_entry, take_events
    TO finance_application;
