-- The first 8 bytes of a SHA-256 over every column. ClickHouse recomputes it from its own columns
-- (sql/proof/origins.sql), in which a null has become zero or empty. In PL/pgSQL, or each
-- statement would plan it again.
CREATE OR REPLACE FUNCTION transaction_digest(
    tx_id uuid, idempotency_key uuid, reverses_tx_id uuid, carried_from_tx_id uuid, event_ts timestamptz,
    recorded_at timestamptz, accounting_date date, amount_minor bigint, amount_lcy_minor bigint, counterparty_id bigint,
    credit_counterparty_id bigint, account_id bigint, entity_id text, channel text, tx_type text, debit_account text,
    credit_account text, cost_center text, currency text, status text, reference text
) RETURNS bigint LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    RETURN ('x' || encode(substr(sha256(
        uuid_send(tx_id)
        || uuid_send(coalesce(idempotency_key, '00000000-0000-0000-0000-000000000000'))
        || uuid_send(coalesce(reverses_tx_id, '00000000-0000-0000-0000-000000000000'))
        || uuid_send(coalesce(carried_from_tx_id, '00000000-0000-0000-0000-000000000000'))
        || timestamptz_send(event_ts) || timestamptz_send(recorded_at) || date_send(accounting_date)
        || int8send(amount_minor) || int8send(amount_lcy_minor) || int8send(counterparty_id)
        || int8send(coalesce(credit_counterparty_id, 0)) || int8send(coalesce(account_id, 0))
        || convert_to(concat_ws(E'\x1f', entity_id, channel, tx_type, debit_account, credit_account, cost_center,
                                currency, status, coalesce(reference, '')), 'UTF8')
    ), 1, 8), 'hex'))::bit(64)::bigint;
END $$;

-- The same over the two columns that the stored digest lacks. It is 0 while both are empty.
CREATE OR REPLACE FUNCTION sides_digest(p_debit_currency text, p_credit_currency text) RETURNS bigint STABLE PARALLEL SAFE
RETURN CASE concat(p_debit_currency, p_credit_currency) WHEN '' THEN 0 ELSE ('x' || encode(substr(sha256(
    convert_to(concat(p_debit_currency, E'\x1f', p_credit_currency), 'UTF8')), 1, 8), 'hex'))::bit(64)::bigint END;

-- Why a payment's sides cannot be in these currencies; null when they can.
CREATE OR REPLACE FUNCTION sides_fault(p_entity text, p_currency text, p_debit_currency text, p_credit_currency text)
RETURNS text STABLE
RETURN CASE
    WHEN NOT EXISTS (SELECT FROM entities WHERE entity_id = p_entity
                     AND ARRAY[currency] @> array_remove(ARRAY[p_debit_currency, p_credit_currency], NULL))
        THEN 'debit_currency and credit_currency are empty, or the currency of the entity'
    WHEN NOT EXISTS (SELECT FROM currencies WHERE code = p_currency) THEN format('%s is not an ISO 4217 currency', p_currency)
END;

-- Keeps the month from being frozen until this transaction ends. The lock queues fairly, so a
-- stream of payments cannot starve a freeze. A transaction that cannot see later commits locks the row too.
CREATE OR REPLACE FUNCTION admit_date(p_entity text, p_day date) RETURNS text LANGUAGE plpgsql AS $$
DECLARE is_locked boolean;
BEGIN
    IF NOT isfinite(p_day) THEN
        RETURN format('%s is not a date', p_day);
    END IF;
    is_locked := share_lock(freeze_lock(p_entity, period_of(p_day)));
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM FROM accounting_periods WHERE entity_id = p_entity AND period = period_of(p_day) FOR SHARE;
    END IF;
    RETURN worded(date_fault(p_entity, p_day, false));
END $$;

CREATE OR REPLACE FUNCTION reversal_fault(p_tx_id uuid) RETURNS text STABLE
RETURN (
    SELECT CASE
        WHEN o.status IS DISTINCT FROM 'CONFIRMED'
            THEN format('it reverses %s, which is not a confirmed transaction', r.reverses_tx_id)
        WHEN (r.entity_id, r.debit_account, r.credit_account, r.cost_center, r.currency, r.amount_minor,
              r.amount_lcy_minor, r.counterparty_id, coalesce(r.debit_currency, ''), coalesce(r.credit_currency, ''))
          <> (o.entity_id, o.credit_account, o.debit_account, o.cost_center, o.currency, o.amount_minor,
              o.amount_lcy_minor, coalesce(nullif(o.credit_counterparty_id, 0), o.counterparty_id),
              coalesce(o.credit_currency, ''), coalesce(o.debit_currency, ''))
          -- A row cannot name a debit party alone, so where the account keeps none, none need be given back.
          OR coalesce(nullif(r.credit_counterparty_id, 0), r.counterparty_id) <> o.counterparty_id AND (
              o.counterparty_id <> 0 OR coalesce(r.credit_counterparty_id, 0) NOT IN (0, r.counterparty_id) OR EXISTS (
                  SELECT FROM entities e JOIN chart_of_accounts a USING (chart)
                  WHERE e.entity_id = o.entity_id AND a.code = o.debit_account::text AND a.by_party))
            THEN format('a reversal has the sides of %s swapped, with its amounts (%s and %s minor units), '
                        'currencies and cost centre', o.tx_id, o.amount_minor, o.amount_lcy_minor)
        WHEN r.accounting_date < o.accounting_date THEN format('it is dated before %s, which it reverses', o.tx_id)
    END
    FROM transactions r LEFT JOIN transactions o ON o.tx_id = r.reverses_tx_id
    WHERE r.tx_id = p_tx_id
);

-- Runs once a statement, so that a bulk load looks each day and account up once. The error's detail
-- lists the offenders as JSON, from which an import names the rows of its file.
CREATE OR REPLACE FUNCTION guard_new_transactions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    alike record;
    last_day text;
    day_fault text;
    account_fault jsonb;
    cause text;
    faults jsonb;
    has_converted boolean;
BEGIN
    FOR alike IN
        SELECT DISTINCT ON (entity_id, accounting_date, debit_account, credit_account, currency, debit_currency,
                            credit_currency, amounts_differ, fault)
               tx_id, entity_id, accounting_date, debit_account::text, credit_account::text, currency::text,
               nullif(debit_currency, '') AS debit_currency, nullif(credit_currency, '') AS credit_currency,
               amount_minor <> amount_lcy_minor AS amounts_differ, CASE
            ${operations/adoption/row_rules}
            WHEN has_card_number(concat_ws('|', channel, tx_type, cost_center, reference)) THEN 'its text holds a card number: keep only the last four digits'
            WHEN reverses_tx_id IS NOT NULL THEN reversal_fault(tx_id)
            -- An adopted ledger's application knows nothing of that column.
            WHEN tx_type = 'REVERSAL' AND NOT is_adopted() THEN 'a REVERSAL needs reverses_tx_id'
        END AS fault
        FROM new_rows
        ORDER BY entity_id, accounting_date, debit_account, credit_account, currency, debit_currency, credit_currency,
                 amounts_differ, fault
    LOOP
        IF last_day IS DISTINCT FROM alike.entity_id || alike.accounting_date THEN
            last_day := alike.entity_id || alike.accounting_date;
            day_fault := admit_date(alike.entity_id, alike.accounting_date);
        END IF;
        IF coalesce(day_fault, alike.fault, alike.debit_currency, alike.credit_currency) IS NULL AND NOT alike.amounts_differ THEN
            -- The usual payment, between accounts that have been admitted before.
            PERFORM FROM accounts_in_use d, accounts_in_use c
            WHERE (d.entity_id, d.account, d.currency) = (alike.entity_id, alike.debit_account, alike.currency)
              AND (c.entity_id, c.account, c.currency) = (alike.entity_id, alike.credit_account, alike.currency);
            CONTINUE WHEN FOUND;
        ELSIF coalesce(alike.debit_currency, alike.credit_currency) IS NOT NULL THEN
            has_converted := true;
            alike.fault := coalesce(
                alike.fault, sides_fault(alike.entity_id, alike.currency, alike.debit_currency, alike.credit_currency));
        END IF;
        account_fault := CASE WHEN day_fault IS NULL AND alike.fault IS NULL THEN coalesce(
            admit_posting(alike.entity_id, alike.debit_account, coalesce(alike.debit_currency, alike.currency)),
            admit_posting(alike.entity_id, alike.credit_account, coalesce(alike.credit_currency, alike.currency))) END;
        cause := coalesce(
            day_fault, alike.fault, worded(account_fault),
            CASE WHEN alike.amounts_differ AND alike.currency = (entity_named(alike.entity_id)).currency
                THEN format('its two amounts differ, though %s is the functional currency', alike.currency) END);
        CONTINUE WHEN cause IS NULL;
        IF is_awaited(alike.entity_id) THEN
            cause := coalesce(alike.fault, admit_awaited(
                alike.entity_id, alike.accounting_date, ARRAY[alike.debit_account, alike.credit_account], alike.currency));
            CONTINUE WHEN cause IS NULL;
        ELSIF account_fault #>> '{values,kept_in}' = (SELECT currency FROM entities WHERE entity_id = alike.entity_id) THEN
            cause := cause || '; if that side was settled in its currency, name it as debit_currency or credit_currency';
        END IF;
        faults := coalesce(faults, '[]') || jsonb_build_object('tx_id', alike.tx_id, 'cause', cause);
        EXIT WHEN jsonb_array_length(faults) = 50;
    END LOOP;
    IF faults IS NOT NULL THEN
        RAISE EXCEPTION 'Transaction % is refused: %', faults #>> '{0,tx_id}', faults #>> '{0,cause}'
            USING DETAIL = faults;
    ELSIF has_converted THEN
        INSERT INTO converted_payments SELECT entity_id, accounting_date, tx_id FROM new_rows
        WHERE debit_currency <> '' OR credit_currency <> '' ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END $$;

-- A month with a pending row cannot be frozen, so a row that may change is always in an open month.
CREATE OR REPLACE FUNCTION guard_changed_transaction() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND to_jsonb(NEW) - '{status,digest}'::text[] <> to_jsonb(OLD) - '{status,digest}'::text[] THEN
        RAISE EXCEPTION 'Only the status of transaction % can change', OLD.tx_id;
    END IF;
    IF OLD.status <> 'PENDING' THEN
        IF TG_OP = 'UPDATE' THEN
            UPDATE transactions SET status = NEW.status WHERE carried_from_tx_id = OLD.tx_id;
            IF FOUND THEN
                RETURN OLD;
            END IF;
        END IF;
        RAISE EXCEPTION 'Transaction % is %, which is final: correct it with a reversal', OLD.tx_id, OLD.status;
    END IF;
    IF TG_OP = 'DELETE' THEN
        RETURN OLD;
    END IF;
    IF NEW.status NOT IN ('CONFIRMED', 'REJECTED') THEN
        RAISE EXCEPTION 'Transaction % is pending: it can become CONFIRMED or REJECTED', OLD.tx_id;
    END IF;
    NEW.recorded_at := statement_timestamp();
    RETURN NEW;
END $$;

-- The status that counts for an id: that of the row it was last carried into.
CREATE OR REPLACE FUNCTION settled_status(p_tx_id uuid) RETURNS text STABLE
RETURN (
    WITH RECURSIVE chain AS (
        SELECT tx_id, status, accounting_date FROM transactions WHERE tx_id = p_tx_id
        UNION ALL
        SELECT t.tx_id, t.status, t.accounting_date FROM chain JOIN transactions t ON t.carried_from_tx_id = chain.tx_id
    )
    SELECT status FROM chain ORDER BY accounting_date DESC LIMIT 1
);

-- Rejects each row still pending up to a month and inserts a linked pending one in the month after.
CREATE OR REPLACE FUNCTION carry_pending(p_entity text, p_period integer) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE carried uuid[];
BEGIN
    PERFORM require_cutoff(lock_entity(p_entity), p_period);
    PERFORM take_lock(carry_lock(p_entity));
    -- Two statements, so that a wallet gets its funds back before they are held again.
    WITH rejected AS (
        UPDATE transactions SET status = 'REJECTED'
        WHERE entity_id = p_entity AND status = 'PENDING' AND accounting_date < first_day(next_period(p_period))
        RETURNING tx_id
    )
    SELECT coalesce(array_agg(tx_id), '{}') INTO carried FROM rejected;
    INSERT INTO transactions (
        tx_id, carried_from_tx_id, accounting_date, status, entity_id, channel, tx_type, event_ts, account_id,
        debit_account, credit_account, cost_center, counterparty_id, credit_counterparty_id, currency,
        amount_minor, amount_lcy_minor, reference, reverses_tx_id, debit_currency, credit_currency)
    SELECT CASE WHEN is_leg(tx_id) THEN leg_id(tx_id, leg_number(tx_id) + 65536) ELSE md5('carried ' || tx_id)::uuid END,
           tx_id, first_day(next_period(p_period)), 'PENDING', entity_id, channel,
           tx_type, event_ts, account_id, debit_account, credit_account, cost_center, counterparty_id,
           credit_counterparty_id, currency, amount_minor, amount_lcy_minor, reference, reverses_tx_id, debit_currency,
           credit_currency
    FROM transactions WHERE tx_id = ANY (carried);
    INSERT INTO audit_log (action, entity_id, period, detail)
    VALUES ('pending carried', p_entity, p_period, jsonb_build_object('rows', cardinality(carried)));
    RETURN cardinality(carried);
END $$;

GRANT EXECUTE ON FUNCTION transaction_digest, sides_digest TO finance_service;
GRANT EXECUTE ON FUNCTION settled_status TO finance_reader;
GRANT EXECUTE ON FUNCTION carry_pending TO finance_service, finance_preparer, finance_approver;
