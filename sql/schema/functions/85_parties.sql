-- The row's lock keeps a rotation of the secret out until this transaction ends. After waiting for one, it finds the new secret.
CREATE OR REPLACE FUNCTION enter_register(p_role text, p_fingerprint bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE current_fingerprint bytea;
BEGIN
    PERFORM require_person(p_role);
    SELECT fingerprint INTO current_fingerprint FROM register_secret FOR SHARE;
    IF FOUND AND current_fingerprint IS DISTINCT FROM p_fingerprint THEN
        PERFORM refuse(message(
            'FINANCE_MASTER_SECRET is not the secret that the register of parties was encrypted with.',
            command => 'Set that one. If `finance secret rotate` was interrupted, run it again.',
            desk => 'Tell whoever runs the servers.'));
    END IF;
END $$;

-- The last day on which the books name a party; null if they never do.
CREATE OR REPLACE FUNCTION last_booked(p_party bigint) RETURNS date STABLE
RETURN greatest(
    (SELECT max(accounting_date) FROM transactions WHERE counterparty_id = p_party AND counterparty_id <> 0),
    (SELECT max(accounting_date) FROM transactions WHERE credit_counterparty_id = p_party AND credit_counterparty_id <> 0),
    (SELECT max(accounting_date) FROM voucher_lines JOIN journal_vouchers USING (tx_id)
     WHERE counterparty_id = p_party AND counterparty_id <> 0),
    (SELECT max((first_day(first_period) + make_interval(months => months + 1))::date) FROM schedules WHERE party = p_party),
    (SELECT current_date FROM wallets WHERE party = p_party AND balance_minor <> 0 LIMIT 1)
);

CREATE OR REPLACE FUNCTION new_pseudonym() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE candidate bigint;
BEGIN
    LOOP
        candidate := nextval('pseudonyms');
        IF NOT EXISTS (SELECT FROM party_register WHERE party = candidate) AND NOT EXISTS (SELECT FROM wallets WHERE party = candidate)
            AND last_booked(candidate) IS NULL THEN
            RETURN candidate;
        END IF;
    END LOOP;
END $$;

-- A null party gets a new pseudonym. The statistics know nothing of the rows that an import has added so far.
CREATE OR REPLACE FUNCTION save_parties(
    p_fingerprint bytea, p_parties bigint[], p_lookups bytea[], p_keys bytea[], p_identities bytea[], p_contacts bytea[]
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO register_secret (fingerprint) VALUES (p_fingerprint) ON CONFLICT DO NOTHING;
    PERFORM enter_register('privacy', p_fingerprint);
    WITH saved AS (
        INSERT INTO party_register AS known (party, lookup, wrapped_key, identity, contact)
        SELECT coalesce(party, new_pseudonym()), lookup, wrapped_key, identity, contact
        FROM unnest(p_parties, p_lookups, p_keys, p_identities, p_contacts) AS given (party, lookup, wrapped_key, identity, contact)
        ON CONFLICT (party) DO UPDATE
        SET lookup = excluded.lookup, wrapped_key = excluded.wrapped_key, identity = excluded.identity,
            contact = excluded.contact, active_on = greatest(known.active_on, current_date), purged_at = NULL
        WHERE known.erased_at IS NULL AND coalesce(known.lookup, excluded.lookup) = excluded.lookup
        RETURNING party
    )
    INSERT INTO audit_log (action, detail) SELECT 'parties saved', jsonb_build_object('parties', array_agg(party)) FROM saved;
END $$;

-- The party's own key opens only beside its lookup, so another tax id replaces the whole record.
CREATE OR REPLACE FUNCTION correct_tax_id(
    p_fingerprint bytea, p_party bigint, p_lookup bytea, p_key bytea, p_identity bytea, p_contact bytea
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM enter_register('privacy', p_fingerprint);
    UPDATE party_register
    SET lookup = p_lookup, wrapped_key = p_key, identity = p_identity, contact = p_contact, active_on = greatest(active_on, current_date)
    WHERE party = p_party AND erased_at IS NULL AND purged_at IS NULL;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'That party is erased or purged, so its tax id cannot be corrected.';
    END IF;
    INSERT INTO audit_log (action, detail) VALUES ('tax id corrected', jsonb_build_object('parties', ARRAY[p_party]));
END $$;

-- By pseudonym or by lookup. An erased party's key is held back unless p_blocked_too.
CREATE OR REPLACE FUNCTION read_parties(
    p_fingerprint bytea, p_parties bigint[], p_lookups bytea[], p_purpose text, p_entity text, p_blocked_too boolean
) RETURNS TABLE (party bigint, lookup bytea, wrapped_key bytea, identity bytea, contact bytea, is_erased boolean, is_purged boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM enter_register('privacy', p_fingerprint);
    RETURN QUERY WITH wanted AS (
        SELECT * FROM party_register p WHERE p.party = ANY (p_parties) OR p.lookup = ANY (p_lookups)
    ), logged AS (
        INSERT INTO audit_log (action, entity_id, detail)
        SELECT CASE WHEN p_blocked_too THEN 'blocked parties read' ELSE 'parties read' END, p_entity,
               jsonb_build_object('for', p_purpose, 'parties', coalesce(array_agg(w.party ORDER BY w.party), '{}'))
        FROM wanted w
    )
    SELECT w.party, w.lookup, CASE WHEN w.erased_at IS NULL OR p_blocked_too THEN w.wrapped_key END, w.identity, w.contact,
           w.erased_at IS NOT NULL, w.purged_at IS NOT NULL
    FROM wanted w;
END $$;

-- For a journal: a preparer learns the pseudonym of a tax id that they already hold, and nothing else.
CREATE OR REPLACE FUNCTION pseudonyms_of(p_fingerprint bytea, p_lookups bytea[]) RETURNS TABLE (lookup bytea, party bigint, is_erased boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM enter_register('preparer', p_fingerprint);
    RETURN QUERY WITH wanted AS (
        SELECT * FROM party_register p WHERE p.lookup = ANY (p_lookups)
    ), logged AS (
        INSERT INTO audit_log (action, detail)
        SELECT 'tax ids looked up', jsonb_build_object('parties', array_agg(w.party ORDER BY w.party)) FROM wanted w HAVING count(*) > 0
    )
    SELECT w.lookup, w.party, w.erased_at IS NOT NULL FROM wanted w;
END $$;

-- The numbers that could be a registered tax id, since they are no registered pseudonym.
CREATE OR REPLACE FUNCTION doubtful_pseudonyms(p_numbers bigint[]) RETURNS SETOF bigint
STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
BEGIN ATOMIC
    SELECT number FROM unnest(p_numbers) AS number
    WHERE EXISTS (SELECT FROM party_register) AND NOT EXISTS (SELECT FROM party_register WHERE party = number);
END;

-- The numbers that neither the register, a wallet nor the books have. Only the books of the caller's entities count.
CREATE OR REPLACE FUNCTION unknown_parties(p_numbers bigint[]) RETURNS SETOF bigint
STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
BEGIN ATOMIC
    SELECT number FROM unnest(p_numbers) AS number
    WHERE NOT EXISTS (SELECT FROM party_register WHERE party = number)
      AND NOT EXISTS (SELECT FROM wallets WHERE party = number AND is_own(entity_id))
      AND NOT EXISTS (SELECT FROM transactions WHERE counterparty_id = number AND counterparty_id <> 0 AND is_own(entity_id))
      AND NOT EXISTS (SELECT FROM transactions WHERE credit_counterparty_id = number AND credit_counterparty_id <> 0 AND is_own(entity_id))
      AND NOT EXISTS (SELECT FROM voucher_lines l WHERE counterparty_id = number AND counterparty_id <> 0 AND (
          own_entities() IS NULL OR is_own((SELECT entity_id FROM journal_vouchers v WHERE v.tx_id = l.tx_id))));
END;

-- Returns the day from which its retention runs, or null if the books never name it.
CREATE OR REPLACE FUNCTION erase_party(p_party bigint) RETURNS date
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE booked date := last_booked(p_party);
BEGIN
    PERFORM require_person('privacy');
    UPDATE party_register SET contact = NULL, erased_at = coalesce(erased_at, now()), active_on = coalesce(booked, '-infinity')
    WHERE party = p_party;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'No party has that number. `finance party find` gives the number of a tax id.';
    END IF;
    INSERT INTO audit_log (action, detail) VALUES ('party erased', jsonb_build_object('parties', ARRAY[p_party]));
    RETURN booked;
END $$;

-- Whether or not anyone asked for erasure. It needs no secret.
CREATE OR REPLACE FUNCTION purge_parties(p_years integer) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    expired_before date := current_date - make_interval(years => p_years);
    purged bigint[];
BEGIN
    PERFORM WHERE p_years >= 1 OR refuse('Retention is at least one year');
    UPDATE party_register SET active_on = greatest(active_on, last_booked(party)) WHERE purged_at IS NULL AND active_on < expired_before;
    WITH emptied AS (
        UPDATE party_register SET lookup = NULL, wrapped_key = NULL, identity = NULL, contact = NULL, purged_at = now()
        WHERE purged_at IS NULL AND active_on < expired_before
        RETURNING party
    )
    SELECT array_agg(party ORDER BY party) INTO purged FROM emptied;
    INSERT INTO audit_log (action, detail)
    SELECT 'parties purged', jsonb_build_object('years', p_years, 'parties', purged) WHERE purged IS NOT NULL;
    RETURN coalesce(cardinality(purged), 0);
END $$;

GRANT EXECUTE ON FUNCTION enter_register TO finance_reader;
GRANT EXECUTE ON FUNCTION save_parties, correct_tax_id, read_parties, erase_party TO finance_privacy;
GRANT EXECUTE ON FUNCTION pseudonyms_of, doubtful_pseudonyms, unknown_parties TO finance_preparer;
GRANT EXECUTE ON FUNCTION purge_parties TO finance_service;
