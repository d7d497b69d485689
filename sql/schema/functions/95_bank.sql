CREATE OR REPLACE VIEW standing_imports WITH (security_invoker) AS
SELECT import_id, bank_id, file, stored, known_count, imported_at FROM bank_imports i
WHERE NOT EXISTS (SELECT FROM bank_withdrawals w WHERE w.import_id = i.import_id);

CREATE OR REPLACE VIEW standing_statements WITH (security_invoker) AS
SELECT bank_id, import_id, file, known_count, imported_at, position, bank_account, first_day, last_day, closing_minor, digest
FROM standing_imports JOIN bank_statements USING (import_id);

CREATE OR REPLACE VIEW standing_confirmations WITH (security_invoker) AS
SELECT confirmation_id, bank_id, import_id, advice, day, amount_minor, fee_minor, reference, description, recorded_at
FROM bank_confirmations c WHERE NOT EXISTS (SELECT FROM bank_withdrawals w WHERE w.import_id = c.import_id);

-- The bank's balance before all its lines, as it was known before a position, or else as it is now.
CREATE OR REPLACE FUNCTION bank_origin(p_bank integer, p_before bigint DEFAULT NULL) RETURNS numeric STABLE
RETURN (
    SELECT origin_minor FROM bank_imports JOIN (
        SELECT import_id, position, origin_minor FROM bank_statements
        UNION ALL SELECT import_id, position, origin_minor FROM bank_withdrawals
    ) AS changes USING (import_id)
    WHERE bank_id = p_bank AND (p_before IS NULL OR position < p_before) ORDER BY position DESC LIMIT 1
);

-- The origin once an import is gone. It is refused while a later one needs its lines: to be whole, since an
-- overlap is stored once, or for its balance to follow.
CREATE OR REPLACE FUNCTION origin_without(p_import bank_imports) RETURNS numeric LANGUAGE plpgsql STABLE AS $$
DECLARE
    own record;
    stated record;
    needing text;
BEGIN
    SELECT min(position) AS first, max(position) AS last INTO own FROM bank_statements WHERE import_id = p_import.import_id;
    SELECT min(first_day) AS first_day, max(last_day) AS last_day, max(position) > own.last AS is_later INTO stated
    FROM standing_statements
    WHERE bank_id = p_import.bank_id AND import_id <> p_import.import_id AND closing_minor IS NOT NULL;
    SELECT string_agg(format('%s (%s)', import_id, file), ', ' ORDER BY latest DESC) INTO needing FROM (
        SELECT s.import_id, s.file, max(position) AS latest FROM standing_statements s, bank_days d
        WHERE s.bank_id = p_import.bank_id AND s.position > own.last AND d.import_id = p_import.import_id
          AND (s.known_count IS DISTINCT FROM 0 AND d.day BETWEEN s.first_day AND s.last_day
               OR s.closing_minor IS NOT NULL AND d.day BETWEEN stated.first_day AND stated.last_day)
        GROUP BY s.import_id, s.file
    ) AS later;
    IF needing IS NOT NULL THEN
        PERFORM refuse(message(
            'Later imports repeat its lines or go on from its balance. Withdraw these first, and import them again afterwards: {imports}.',
            jsonb_build_object('imports', needing)));
    END IF;
    RETURN bank_origin(p_import.bank_id) + CASE
        WHEN own.first IS NULL THEN 0  -- an advice
        WHEN stated.first_day IS NULL THEN NULL
        WHEN stated.is_later THEN (
            SELECT coalesce(sum(total_minor), 0) FROM bank_days WHERE import_id = p_import.import_id AND day < stated.first_day)
        ELSE bank_origin(p_import.bank_id, own.first) - bank_origin(p_import.bank_id, own.last + 1)
    END;
END $$;

CREATE OR REPLACE FUNCTION names_import(p_items text[], p_import uuid) RETURNS boolean STABLE
RETURN EXISTS (SELECT FROM unnest(p_items) AS item WHERE starts_with(item, p_import::text));

-- Returns the vouchers that were made of its lines and are posted: those stay.
CREATE OR REPLACE FUNCTION withdraw_statement(p_import uuid, p_reason text) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    taken bank_imports;
    bank bank_accounts;
    vouchers uuid[];
BEGIN
    PERFORM require_person('approver');
    SELECT * INTO taken FROM bank_imports WHERE import_id = p_import;
    SELECT * INTO bank FROM bank_accounts WHERE bank_id = taken.bank_id AND is_own(entity_id);
    IF NOT FOUND THEN
        PERFORM refuse(message('There is no import {id}.', jsonb_build_object('id', p_import), '`finance statement list` has their ids.'));
    END IF;
    PERFORM lock_entity(bank.entity_id);
    IF EXISTS (SELECT FROM bank_withdrawals WHERE import_id = p_import) THEN
        PERFORM refuse(message('Import {id} is already withdrawn.', jsonb_build_object('id', p_import)));
    ELSIF length(trim(coalesce(p_reason, ''))) NOT BETWEEN 1 AND 1000 THEN
        PERFORM refuse(message('A withdrawal needs a reason, of at most 1,000 characters.'));
    ELSIF has_card_number(p_reason) THEN
        PERFORM refuse(message('The reason holds a card number. Keep only its last four digits.'));
    END IF;
    INSERT INTO bank_withdrawals (import_id, origin_minor, reason) VALUES (p_import, origin_without(taken), trim(p_reason));
    vouchers := ARRAY(SELECT voucher_id FROM bank_decisions WHERE bank_id = bank.bank_id AND names_import(items, p_import));
    UPDATE journal_vouchers SET status = 'REJECTED', decided_by = session_user, decided_at = now(), reason = 'Its statement was withdrawn'
    WHERE tx_id = ANY (vouchers) AND status = 'WAITING';
    INSERT INTO audit_log (action, entity_id, detail) VALUES ('statement withdrawn', bank.entity_id, jsonb_build_object(
        'import', p_import, 'file', taken.file, 'account', bank.account, 'reason', trim(p_reason), 'vouchers', array_remove(vouchers, NULL)));
    RETURN ARRAY(SELECT tx_id FROM standing_entries WHERE tx_id = ANY (vouchers));
END $$;

-- Returns whether it is new. The same key with the same figures changes nothing. Only programs call it, so it refuses in English.
CREATE OR REPLACE FUNCTION record_confirmation(
    idempotency_key uuid, entity text, account text, currency text, day date, amount_minor bigint,
    reference text DEFAULT '', description text DEFAULT '', fee_minor bigint DEFAULT 0
) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    owner entities := entity_named(entity);
    fault text;
    bank integer;
BEGIN
    currency := upper(currency);
    reference := trim(coalesce(reference, ''));
    description := trim(coalesce(description, ''));
    fee_minor := coalesce(fee_minor, 0);
    fault := CASE
        WHEN num_nulls(idempotency_key, account, currency, day, amount_minor) > 0
            THEN 'it needs a key, an account, a currency, a day and an amount'
        WHEN amount_minor = 0 AND fee_minor = 0 THEN 'it moves nothing'
        WHEN greatest(abs(amount_minor::numeric), abs(fee_minor::numeric)) > 1e18 THEN 'it is over 10^18 minor units'
        WHEN day NOT BETWEEN first_day(owner.first_period) AND current_date + 366
            THEN format('%s is not between %s and %s', day, first_day(owner.first_period), current_date + 366)
        WHEN greatest(length(reference), length(description)) > 500 THEN 'a reference or a description holds at most 500 characters'
        WHEN has_card_number(reference || '|' || description) THEN 'it holds a card number. Keep only its last four digits'
        WHEN NOT EXISTS (SELECT FROM chart_of_accounts a
                         WHERE (a.chart, a.code) = (owner.chart, account) AND a.type IN ('asset', 'liability', 'clearing'))
            THEN format('%s is not an asset, liability or clearing account of the chart', account)
        ELSE (SELECT f.fault FROM posting_faults(owner.entity_id, ARRAY[account], ARRAY[currency]) AS f)
    END;
    IF fault IS NOT NULL THEN
        RAISE EXCEPTION 'The confirmation is refused: %.', fault;
    END IF;
    LOOP  -- an insert that is not needed would still use up a number
        SELECT bank_id INTO bank FROM bank_accounts b WHERE (b.entity_id, b.account, b.currency) = (owner.entity_id, account, currency);
        EXIT WHEN FOUND;
        INSERT INTO bank_accounts (entity_id, account, currency) VALUES (owner.entity_id, account, currency) ON CONFLICT DO NOTHING;
    END LOOP;
    INSERT INTO bank_confirmations (bank_id, idempotency_key, day, amount_minor, fee_minor, reference, description)
    VALUES (bank, idempotency_key, day, amount_minor, fee_minor, reference, description) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN true;
    ELSIF NOT EXISTS (
        SELECT FROM bank_confirmations c WHERE c.idempotency_key = idempotency_key
          AND (c.bank_id, c.day, c.amount_minor, c.fee_minor, c.reference) = (bank, day, amount_minor, fee_minor, reference)
    ) THEN
        RAISE EXCEPTION 'idempotency key reused: % names another confirmation', idempotency_key;
    END IF;
    RETURN false;
END $$;

GRANT SELECT ON standing_imports, standing_statements, standing_confirmations TO finance_reader;
GRANT EXECUTE ON FUNCTION bank_origin, names_import TO finance_reader;
GRANT EXECUTE ON FUNCTION withdraw_statement TO finance_approver;
GRANT EXECUTE ON FUNCTION record_confirmation TO finance_application;
