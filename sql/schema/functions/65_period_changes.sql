CREATE OR REPLACE FUNCTION require_cutoff(p_entity entities, p_period integer) RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE cutoff timestamptz :=
    (SELECT cutoff_at FROM accounting_periods WHERE entity_id = p_entity.entity_id AND period = p_period);
BEGIN
    IF cutoff IS NULL THEN
        PERFORM refuse(message(
            '{entity} has no period {month}',
            jsonb_build_object('month', period_label(p_period), 'entity', p_entity.entity_id)));
    ELSIF cutoff > now() THEN
        PERFORM refuse(message(
            '{month} of {entity} takes payments until its cut-off, {cutoff} in {zone}. Wait until then.',
            jsonb_build_object(
                'month', period_label(p_period), 'entity', p_entity.entity_id, 'zone', p_entity.timezone,
                'cutoff', to_char((cutoff - interval '1 minute') AT TIME ZONE p_entity.timezone, 'YYYY-MM-DD HH24:MI'))));
    END IF;
END $$;

CREATE OR REPLACE FUNCTION request_close(p_entity text, p_period integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM require_cutoff(lock_entity(p_entity), p_period);
    UPDATE entities SET requested_through = greatest(requested_through, p_period), requested_at = now()
    WHERE entity_id = p_entity;
    INSERT INTO audit_log (action, entity_id, period) VALUES ('close requested', p_entity, p_period);
    PERFORM confirm_seals(p_entity, requested_through) FROM entities WHERE entity_id = p_entity;
END $$;

-- Freezes every open month up to one, after the payments in flight. Holds move to the next month. While
-- other rows are pending it freezes nothing and returns them.
CREATE OR REPLACE FUNCTION freeze_periods(p_entity text, p_period integer)
RETURNS TABLE (tx_id uuid, accounting_date date, currency text, amount_minor bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM require_cutoff(lock_entity(p_entity), p_period);
    PERFORM take_lock(freeze_lock(p_entity, period)) FROM (
        SELECT period FROM accounting_periods
        WHERE entity_id = p_entity AND period <= p_period AND status = 'OPEN' ORDER BY period
    ) AS open_months;
    RETURN QUERY
    SELECT t.tx_id, t.accounting_date, t.currency::text, t.amount_minor FROM transactions t
    WHERE t.entity_id = p_entity AND t.status = 'PENDING' AND t.accounting_date < first_day(next_period(p_period))
      AND NOT is_leg(t.tx_id)
    ORDER BY t.accounting_date LIMIT 50;
    IF NOT FOUND THEN
        PERFORM carry_pending(p_entity, p_period) WHERE EXISTS (
            SELECT FROM transactions t
            WHERE t.entity_id = p_entity AND t.status = 'PENDING' AND t.accounting_date < first_day(next_period(p_period)));
        UPDATE accounting_periods SET status = 'CLOSING', frozen_at = clock_timestamp()
        WHERE entity_id = p_entity AND period <= p_period AND status = 'OPEN';
    END IF;
END $$;

-- Whatever asks for the freeze waits for the payments in flight. A pending row could otherwise be confirmed inside a sealed month.
CREATE OR REPLACE FUNCTION guard_freeze() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM take_lock(freeze_lock(NEW.entity_id, NEW.period));
    IF EXISTS (SELECT FROM transactions WHERE entity_id = NEW.entity_id AND status = 'PENDING'
                                          AND accounting_date < first_day(next_period(NEW.period))) THEN
        RAISE EXCEPTION '% of % still has pending payments', period_label(NEW.period), NEW.entity_id;
    END IF;
    RETURN NEW;
END $$;

-- Later frozen months reopen too, since months move in order. Their seals stop being current, because
-- the instant of the freeze is one of a seal's inputs.
CREATE OR REPLACE FUNCTION reopen_period(p_entity text, p_period integer) RETURNS SETOF integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM require_person('approver');
    PERFORM lock_entity(p_entity);
    IF EXISTS (SELECT FROM accounting_periods WHERE entity_id = p_entity AND period = p_period AND status = 'CLOSED') THEN
        PERFORM refuse(message(
            '{month} of {entity} is signed off, and cannot be reopened. Correct it with a voucher in a later month.',
            jsonb_build_object('month', period_label(p_period), 'entity', p_entity)));
    ELSIF NOT EXISTS (SELECT FROM accounting_periods
                      WHERE entity_id = p_entity AND period = p_period AND status = 'CLOSING') THEN
        PERFORM refuse(message(
            '{month} of {entity} is not frozen.', jsonb_build_object('month', period_label(p_period), 'entity', p_entity)));
    END IF;
    RETURN QUERY
    UPDATE accounting_periods SET status = 'OPEN', frozen_at = NULL
    WHERE entity_id = p_entity AND period >= p_period AND status = 'CLOSING' RETURNING period;
    UPDATE entities SET requested_through = period_of(first_day(p_period) - 1)
    WHERE entity_id = p_entity AND requested_through >= p_period;
    PERFORM supersede_stale_vouchers(p_entity);
END $$;

-- An approver's sign-off, of the seal that they read if they name one. Returns the months that it moved to CLOSED.
CREATE OR REPLACE FUNCTION finalize_periods(p_entity text, p_period integer, p_seal text DEFAULT NULL) RETURNS SETOF integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    entity entities := lock_entity(p_entity);
    fault jsonb;
BEGIN
    PERFORM require_person('approver');
    PERFORM require_cutoff(entity, p_period);
    PERFORM supersede_stale_vouchers(p_entity);
    SELECT cause INTO fault FROM (
        SELECT m.period, CASE
            WHEN EXISTS (SELECT FROM journal_vouchers v WHERE v.entity_id = p_entity AND v.period = m.period
                                                          AND v.status IN ('WAITING', 'APPROVED'))
                THEN message('{month} of {entity} has a voucher that is neither posted nor rejected.', facts,
                             command => 'See `finance voucher list`.', desk => 'See that month''s vouchers.')
            WHEN NOT (is_current AND is_archived)
                THEN message('{month} of {entity} has no current, archived seal.', facts,
                             command => 'Run `finance close {through}`.', desk => 'Request the close of {through}.')
            WHEN m.period < p_period AND m.period % 100 = entity.year_end_month
                THEN message('{month} of {entity} ends a fiscal year, which is signed off by itself. Finalize that month first.', facts)
        END AS cause
        FROM month_states(p_entity, p_period) m,
             jsonb_build_object('month', period_label(m.period), 'entity', p_entity, 'through', period_label(p_period)) AS facts
        WHERE m.status <> 'CLOSED'
    ) AS judged WHERE cause IS NOT NULL ORDER BY period LIMIT 1;
    IF fault IS NOT NULL THEN
        PERFORM refuse(fault);
    ELSIF p_seal <> (SELECT seal_hash FROM seals WHERE entity_id = p_entity AND period = p_period ORDER BY revision DESC LIMIT 1) THEN
        PERFORM refuse(message(
            'That is not the current seal of {month} of {entity}. Read its latest revision, and sign that one off.',
            jsonb_build_object('month', period_label(p_period), 'entity', p_entity)));
    END IF;
    RETURN QUERY
    UPDATE accounting_periods SET status = 'CLOSED', closed_by = session_user, closed_at = now()
    WHERE entity_id = p_entity AND period <= p_period AND status = 'CLOSING' RETURNING period;
END $$;

GRANT EXECUTE ON FUNCTION freeze_periods TO finance_service;
GRANT EXECUTE ON FUNCTION request_close TO finance_service, finance_preparer, finance_approver;
GRANT EXECUTE ON FUNCTION reopen_period, finalize_periods TO finance_approver;
