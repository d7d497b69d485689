-- p_times is -1 to take a row back.
CREATE OR REPLACE FUNCTION movements_of(t transactions, p_times integer) RETURNS SETOF movement IMMUTABLE
BEGIN ATOMIC
    SELECT t.tx_id, t.entity_id, account, party, coalesce(converted_to, t.currency::text),
           moved_minor * (t.status = 'CONFIRMED')::integer * (debit - credit),
           moved_minor * (t.status = 'PENDING')::integer * debit,
           moved_minor * (t.status = 'PENDING')::integer * credit
    FROM (VALUES (t.debit_account::text, t.counterparty_id, nullif(t.debit_currency, ''), 1, 0),
                 (t.credit_account::text, coalesce(nullif(t.credit_counterparty_id, 0), t.counterparty_id),
                  nullif(t.credit_currency, ''), 0, 1)
    ) AS sides (account, party, converted_to, debit, credit),
    LATERAL (SELECT p_times * CASE WHEN converted_to IS NULL THEN t.amount_minor ELSE t.amount_lcy_minor END) AS own (moved_minor)
    WHERE party <> 0;
END;

CREATE OR REPLACE FUNCTION movement_of(l voucher_lines, p_entity text) RETURNS SETOF movement IMMUTABLE
BEGIN ATOMIC
    SELECT l.tx_id, p_entity, l.account, l.counterparty_id, l.currency, l.amount_minor, 0::bigint, 0::bigint
    WHERE l.counterparty_id <> 0;
END;

-- The only place where a wallet is locked, and always in the order of its key.
CREATE OR REPLACE FUNCTION move_wallets(p_movements movement[], p_is_checked boolean DEFAULT true) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    one movement;
    locked bigint[] := '{}';
    is_locked boolean;
    moved record;
    available bigint;
BEGIN
    FOREACH one IN ARRAY p_movements LOOP
        CONTINUE WHEN party_lock(one.party) = ANY (locked);
        is_locked := share_lock(party_lock(one.party));
        locked := locked || party_lock(one.party);
    END LOOP;
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM FROM party_locks WHERE lock IN (SELECT party_lock(party) FROM unnest(p_movements)) FOR SHARE;
    END IF;
    IF cardinality(p_movements) > 100 THEN  -- for fewer, asking costs more than it could save
        IF NOT EXISTS (SELECT FROM wallets) THEN
            RETURN;
        END IF;
    END IF;
    FOR moved IN
        SELECT w.party, w.account, w.currency, w.entity_id, any_value(tx_id) AS tx_id,
               sum(posted_minor * side)::bigint AS balance_minor,
               sum(CASE side WHEN 1 THEN pending_credit_minor ELSE pending_debit_minor END)::bigint AS held_minor
        FROM unnest(p_movements) JOIN wallets w USING (party, account, currency, entity_id)
        GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    LOOP
        UPDATE wallets SET balance_minor = balance_minor + moved.balance_minor, held_minor = held_minor + moved.held_minor
        WHERE (party, account, currency, entity_id) = (moved.party, moved.account, moved.currency, moved.entity_id)
        RETURNING balance_minor - held_minor INTO available;
        IF p_is_checked AND available < 0 AND moved.balance_minor < moved.held_minor THEN
            -- From `offenders`, an import names the row of its file.
            PERFORM refuse(
                message('insufficient funds: party {party} on account {account} lacks {amount} {currency}', jsonb_build_object(
                    'party', moved.party, 'account', moved.account, 'currency', moved.currency,
                    'amount', amount_value(-available, moved.currency)))
                || jsonb_build_object('offenders', jsonb_build_array(jsonb_build_object(
                    'tx_id', moved.tx_id, 'cause', format('insufficient funds in the wallet of party %s', moved.party)))));
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION track_wallets() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    CASE TG_OP
    WHEN 'INSERT' THEN
        -- A carried hold takes back what it held a moment ago, and must not block the freeze.
        PERFORM move_wallets(ARRAY(SELECT m FROM new_rows t, movements_of(t, 1) AS m),
                             EXISTS (SELECT FROM new_rows WHERE carried_from_tx_id IS NULL));
    WHEN 'DELETE' THEN
        PERFORM move_wallets(ARRAY(SELECT m FROM old_rows t, movements_of(t, -1) AS m));
    ELSE
        PERFORM move_wallets(ARRAY(SELECT m FROM old_rows t, movements_of(t, -1) AS m
                                   UNION ALL SELECT m FROM new_rows t, movements_of(t, 1) AS m));
    END CASE;
    RETURN NULL;
END $$;

-- For what applications call. It takes one look-up, as entity_named does.
CREATE OR REPLACE FUNCTION entity_in_any_case(p_entity text) RETURNS entities LANGUAGE plpgsql STABLE AS $$
DECLARE entity entities;
BEGIN
    SELECT * INTO entity FROM entities WHERE lower(entity_id) = lower(p_entity) AND is_own(entity_id);
    IF NOT FOUND THEN
        PERFORM refuse(message('There is no entity {entity}', jsonb_build_object('entity', p_entity)));
    END IF;
    RETURN entity;
END $$;

-- It starts from the party's payments and posted vouchers so far, imported opening balances included.
CREATE OR REPLACE FUNCTION open_wallet(entity text, account text, party bigint, currency text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
#variable_conflict use_column
DECLARE
    p_entity text := (entity_in_any_case(entity)).entity_id;
    p_account ALIAS FOR account;
    p_party ALIAS FOR party;
    p_currency ALIAS FOR currency;
    funds_side smallint;
    fault text := worded(admit_posting(p_entity, p_account, p_currency));
    deadline timestamptz := clock_timestamp() + interval '30 seconds';
BEGIN
    PERFORM require_read_committed();
    LOCK TABLE chart_of_accounts IN ROW SHARE MODE;  -- holds off a chart import
    SELECT CASE type WHEN 'asset' THEN 1 ELSE -1 END INTO funds_side FROM entities JOIN chart_of_accounts USING (chart)
    WHERE entity_id = p_entity AND code = p_account AND by_party AND type IN ('asset', 'liability');
    IF fault IS NOT NULL OR funds_side IS NULL OR (p_party > 0) IS NOT TRUE THEN
        RAISE EXCEPTION 'That wallet cannot be opened: %', coalesce(
            fault, 'it needs an entity, an asset or liability account that is by_party, and a party above 0');
    ELSIF EXISTS (SELECT FROM schedules WHERE entity_id = p_entity AND party = p_party AND p_account IN (debit, credit)) THEN
        RAISE EXCEPTION 'That wallet cannot be opened: a schedule books to that account and party';
    ELSIF EXISTS (SELECT FROM wallets WHERE (party, account, currency, entity_id) = (p_party, p_account, p_currency, p_entity)) THEN
        RETURN;
    END IF;
    -- Tried and not queued for: behind a long import, a queued lock would hold up other parties' payments.
    WHILE NOT try_lock(party_lock(p_party)) LOOP
        IF clock_timestamp() > deadline THEN
            RAISE EXCEPTION 'That wallet cannot be opened while a long transaction, such as an import, is posting. Try again';
        END IF;
        PERFORM pg_sleep(0.002);
    END LOOP;
    UPDATE party_locks SET lock = lock WHERE lock = party_lock(p_party);
    INSERT INTO wallets
    SELECT p_entity, p_account, p_party, p_currency, funds_side, coalesce(sum(posted_minor), 0) * funds_side,
           coalesce(sum(CASE funds_side WHEN 1 THEN pending_credit_minor ELSE pending_debit_minor END), 0)
    FROM (
        SELECT m.* FROM transactions t, movements_of(t, 1) AS m
        WHERE (counterparty_id = p_party AND counterparty_id <> 0 OR credit_counterparty_id = p_party AND credit_counterparty_id <> 0)
          -- Adopted rows from before the first period are in the opening balances.
          AND accounting_date >= (SELECT first_day(first_period) FROM entities WHERE entity_id = p_entity)
        UNION ALL
        SELECT m.* FROM journal_vouchers v JOIN voucher_lines l USING (tx_id), movement_of(l, v.entity_id) AS m
        WHERE v.status = 'POSTED'
    ) AS so_far
    WHERE (party, account, currency, entity_id) = (p_party, p_account, p_currency, p_entity)
    ON CONFLICT DO NOTHING;
END $$;

CREATE OR REPLACE FUNCTION available_minor(entity text, account text, party bigint, currency text) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE available bigint;
BEGIN
    SELECT balance_minor - held_minor INTO available FROM wallets w
    WHERE (w.party, w.account, w.currency, lower(w.entity_id))
        = (available_minor.party, available_minor.account, available_minor.currency, lower(entity))
      AND is_own(w.entity_id);
    IF NOT FOUND THEN
        RAISE EXCEPTION 'Party % has no wallet on account % of % in %', party, account, entity, currency;
    END IF;
    RETURN available;
END $$;

GRANT EXECUTE ON FUNCTION movements_of(transactions, integer) TO finance_reader;
GRANT EXECUTE ON FUNCTION open_wallet, available_minor TO finance_application;
