-- Correcting an entity, and removing one that was added by mistake.

-- Null when it has no lines.
CREATE OR REPLACE FUNCTION what_entity_holds(p_entity text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE facts jsonb := jsonb_build_object('entity', p_entity);
BEGIN
    RETURN CASE
        WHEN EXISTS (SELECT FROM journal_vouchers WHERE entity_id = p_entity AND status NOT IN ('REJECTED', 'SUPERSEDED'))
            THEN message('{entity} has vouchers', facts)
        WHEN EXISTS (SELECT FROM seals WHERE entity_id = p_entity) THEN message('{entity} has seals', facts)
        WHEN EXISTS (SELECT FROM bank_accounts JOIN bank_imports USING (bank_id) WHERE entity_id = p_entity)
            THEN message('{entity} has bank statements', facts)
        WHEN EXISTS (SELECT FROM transactions WHERE entity_id = p_entity) THEN message('{entity} has payments', facts)
    END;
END $$;

-- Refuses an entity that has lines. Otherwise it gets none until the transaction ends, and what was worked out
-- from its empty months is dropped.
CREATE OR REPLACE FUNCTION clear_empty_entity(p_entity text, p_consequence jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Asked twice, so that a refusal holds up no payment.
    IF what_entity_holds(p_entity) IS NULL THEN
        LOCK TABLE transactions, journal_vouchers IN SHARE MODE;
    END IF;
    IF what_entity_holds(p_entity) IS NOT NULL THEN
        PERFORM refuse(message(
            '{cause}, so {consequence}.',
            jsonb_build_object('cause', what_entity_holds(p_entity), 'consequence', p_consequence)));
    END IF;
    PERFORM set_config('finance.clearing_entity', 'on', true);
    DELETE FROM accounts_in_use WHERE entity_id = p_entity;
    DELETE FROM sections WHERE entity_id = p_entity;
    DELETE FROM month_runs WHERE entity_id = p_entity;
    DELETE FROM control_results WHERE entity_id = p_entity;
END $$;

CREATE OR REPLACE FUNCTION drop_months_before(p_entity text, p_period integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE rejected uuid[] := ARRAY(SELECT tx_id FROM journal_vouchers WHERE entity_id = p_entity AND period < p_period);
BEGIN
    DELETE FROM voucher_lines WHERE tx_id = ANY (rejected);
    DELETE FROM journal_vouchers WHERE tx_id = ANY (rejected);
    DELETE FROM accounting_periods WHERE entity_id = p_entity AND period < p_period;
EXCEPTION WHEN foreign_key_violation THEN
    PERFORM refuse(message(
        '{entity} has documents or decisions on record in those months, which are kept for good.',
        jsonb_build_object('entity', p_entity)));
END $$;

-- `p_values` has the new value of each column that changes.
CREATE OR REPLACE FUNCTION change_entity(p_entity text, p_values jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    stored entities := lock_entity(p_entity);
    wanted entities := jsonb_populate_record(stored, p_values);
BEGIN
    IF p_values - '{name,tax_id,cutoff_days,party}'::text[] <> '{}' THEN
        PERFORM clear_empty_entity(p_entity, message('only its name, tax id, cut-off days and party can change'));
        IF EXISTS (SELECT FROM accounting_periods WHERE entity_id = p_entity AND status <> 'OPEN') THEN
            PERFORM refuse(message('{entity} has frozen months. Reopen them first.', jsonb_build_object('entity', p_entity)));
        END IF;
        IF (wanted.chart, wanted.currency) <> (stored.chart, stored.currency) AND p_entity IN (
            SELECT entity_id FROM schedules UNION ALL SELECT entity_id FROM posting_rules UNION ALL SELECT entity_id FROM wallets
        ) THEN
            PERFORM refuse(message(
                '{entity} has schedules, rules or wallets in its chart and currency. Remove it and add it again.',
                jsonb_build_object('entity', p_entity)));
        END IF;
        PERFORM drop_months_before(p_entity, wanted.first_period);
    END IF;
    UPDATE entities SET
        name = wanted.name, tax_id = wanted.tax_id, cutoff_days = wanted.cutoff_days, party = wanted.party,
        currency = wanted.currency, timezone = wanted.timezone, chart = wanted.chart, first_period = wanted.first_period,
        year_end_month = wanted.year_end_month, revalue = wanted.revalue
    WHERE entity_id = p_entity;
    PERFORM add_periods(wanted);
    UPDATE accounting_periods SET cutoff_at = cutoff_of(wanted, period)
    WHERE entity_id = p_entity AND status = 'OPEN' AND cutoff_at <> cutoff_of(wanted, period);
END $$;

CREATE OR REPLACE FUNCTION remove_entity(p_entity text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM lock_entity(p_entity);
    PERFORM clear_empty_entity(p_entity, message('it cannot be removed'));
    PERFORM drop_months_before(p_entity, 210001);
    DELETE FROM proposals WHERE (kind, target, status) = ('rules', p_entity, 'WAITING');
    DELETE FROM schedules WHERE entity_id = p_entity;
    DELETE FROM posting_rules WHERE entity_id = p_entity;
    DELETE FROM wallets WHERE entity_id = p_entity;
    DELETE FROM reconciliations WHERE bank_id IN (SELECT bank_id FROM bank_accounts WHERE entity_id = p_entity);
    DELETE FROM bank_accounts WHERE entity_id = p_entity;
    DELETE FROM adopted_periods WHERE entity_id = p_entity;
    DELETE FROM entities WHERE entity_id = p_entity;
EXCEPTION WHEN foreign_key_violation THEN
    PERFORM refuse(message(
        '{entity} has decisions on record, so it cannot be removed.', jsonb_build_object('entity', p_entity)));
END $$;

GRANT EXECUTE ON FUNCTION what_entity_holds, change_entity, remove_entity TO finance_service;
