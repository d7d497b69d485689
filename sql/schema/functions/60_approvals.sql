CREATE OR REPLACE FUNCTION supersede_stale_vouchers(p_entity text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM lock_entity(p_entity);
    UPDATE journal_vouchers v SET status = 'SUPERSEDED'
    WHERE entity_id = p_entity AND status IN ('WAITING', 'APPROVED') AND CASE WHEN generated THEN
        NOT basis_holds(p_entity, period, basis)
        OR EXISTS (SELECT FROM month_states(p_entity, v.period - 1) WHERE NOT is_current) END;
END $$;

-- False when the month's inputs changed meanwhile, or another run recorded the same voucher.
CREATE OR REPLACE FUNCTION record_generated_voucher(p_voucher jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE given journal_vouchers := jsonb_populate_record(NULL::journal_vouchers, p_voucher);
BEGIN
    PERFORM supersede_stale_vouchers(given.entity_id);
    IF given.kind = 'MANUAL' OR basis_holds(given.entity_id, given.period, given.basis) IS NOT TRUE
        OR close_obstacle(given.entity_id, given.period) IS NOT NULL
        OR date_fault(given.entity_id, first_day(given.period), true) IS NOT NULL
        OR EXISTS (SELECT FROM journal_vouchers
                   WHERE entity_id = given.entity_id AND period = given.period AND kind = given.kind AND generated
                     AND status IN ('WAITING', 'APPROVED')) THEN
        RETURN false;
    END IF;
    INSERT INTO journal_vouchers (
        tx_id, entity_id, period, accounting_date, event_ts, kind, name, line_count, total_minor, digest, basis,
        staged, notes, doubts)
    VALUES (given.tx_id, given.entity_id, given.period, given.accounting_date, given.event_ts, given.kind, given.name,
            given.line_count, given.total_minor, given.digest, given.basis, given.staged, given.notes, nullif(given.doubts, '[]'))
    ON CONFLICT (tx_id) DO NOTHING;
    RETURN FOUND;
END $$;

-- Numbers are given here, under the entity's lock, so they have no gaps. That lock also keeps each row where it is.
-- The statistics may know nothing of these vouchers, and a join by id could then be planned as a loop in a loop.
CREATE OR REPLACE FUNCTION post_vouchers(p_entity text, p_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE movements movement[];
BEGIN
    WITH posted AS (
        UPDATE journal_vouchers v SET status = 'POSTED', posted_at = now(), voucher_no = numbered.voucher_no
        FROM (
            SELECT ctid AS place, row_number() OVER (ORDER BY accounting_date, position)
                   + (SELECT coalesce(max(voucher_no), 0) FROM journal_vouchers WHERE entity_id = p_entity) AS voucher_no
            FROM journal_vouchers WHERE tx_id = ANY (p_ids) AND entity_id = p_entity AND status = 'APPROVED'
        ) AS numbered
        WHERE v.ctid = numbered.place
        RETURNING v.tx_id
    )
    SELECT ARRAY(
        SELECT m FROM posted, LATERAL (SELECT l FROM voucher_lines l WHERE l.tx_id = posted.tx_id OFFSET 0) AS own (line),
                      movement_of(line, p_entity) AS m) INTO movements;
    PERFORM move_wallets(movements);
END $$;

CREATE OR REPLACE FUNCTION post_generated_voucher(p_entity text, p_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM supersede_stale_vouchers(p_entity);
    PERFORM post_vouchers(p_entity, ARRAY[p_id]);
END $$;

-- The approver names the digest of each voucher as it was shown. A person's voucher is posted at once.
-- Unless the approver has looked at each, those with doubts are left waiting. It returns their ids.
CREATE OR REPLACE FUNCTION approve_vouchers(p_entity text, p_ids uuid[], p_digests text[], p_is_looked_at boolean DEFAULT false)
RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    refused record;
    left_waiting uuid[] := '{}';
BEGIN
    PERFORM require_person('approver');
    PERFORM supersede_stale_vouchers(p_entity);
    SELECT id, cause INTO refused FROM (
        SELECT id, CASE
            WHEN v.tx_id IS NULL THEN message('{entity} has no such voucher', jsonb_build_object('entity', p_entity))
            WHEN v.status = 'SUPERSEDED' THEN message('its inputs have changed. Close again for a new one')
            WHEN v.status <> 'WAITING' THEN message('it is already {status}', jsonb_build_object('status', message(v.status)))
            WHEN v.prepared_by = session_user
                THEN message('{login} prepared it, so a second person must', jsonb_build_object('login', session_user))
            WHEN v.digest IS DISTINCT FROM shown THEN message('its lines are not those that were shown')
            ELSE date_fault(p_entity, first_day(v.period), true)
        END AS cause
        FROM unnest(p_ids, p_digests) AS given (id, shown)
        -- OFFSET 0, so that each is read by its key.
        LEFT JOIN LATERAL (SELECT * FROM journal_vouchers WHERE tx_id = id OFFSET 0) AS v ON v.entity_id = p_entity
    ) AS judged WHERE cause IS NOT NULL ORDER BY id LIMIT 1;
    IF FOUND THEN
        PERFORM refuse(message(
            'Voucher {id} cannot be approved: {cause}.', jsonb_build_object('id', refused.id, 'cause', refused.cause)));
    END IF;
    IF p_is_looked_at THEN
        UPDATE journal_vouchers v SET doubts = found.doubts FROM doubts_of(p_ids) AS found WHERE v.tx_id = found.tx_id;
    ELSE
        left_waiting := ARRAY(SELECT tx_id FROM doubts_of(p_ids));
        p_ids := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT unnest(left_waiting));
    END IF;
    UPDATE journal_vouchers SET status = 'APPROVED', decided_by = session_user, decided_at = now()
    WHERE tx_id = ANY (p_ids);
    PERFORM post_vouchers(p_entity, ARRAY(SELECT tx_id FROM journal_vouchers WHERE tx_id = ANY (p_ids) AND NOT generated));
    INSERT INTO audit_log (action, entity_id, detail)
    SELECT 'vouchers approved', p_entity, jsonb_build_object('vouchers', cardinality(p_ids)) WHERE cardinality(p_ids) > 0;
    RETURN left_waiting;
END $$;

-- An approver rejects any waiting voucher; a preparer may withdraw their own.
CREATE OR REPLACE FUNCTION reject_voucher(p_id uuid, p_reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE voucher journal_vouchers;
BEGIN
    PERFORM lock_entity((SELECT entity_id FROM journal_vouchers WHERE tx_id = p_id AND is_own(entity_id)));
    SELECT * INTO voucher FROM journal_vouchers WHERE tx_id = p_id;
    PERFORM require_person(CASE WHEN voucher.prepared_by = session_user THEN 'preparer' ELSE 'approver' END);
    IF voucher.status <> 'WAITING' THEN
        PERFORM refuse(message(
            'Voucher {id} is already {status}.',
            jsonb_build_object('id', p_id, 'status', message(voucher.status)),
            command => 'A posted entry is undone with `finance voucher reverse`.',
            desk => 'To undo a posted entry, prepare its reversal.'));
    END IF;
    UPDATE journal_vouchers SET status = 'REJECTED', decided_by = session_user, decided_at = now(), reason = p_reason
    WHERE tx_id = p_id;
    INSERT INTO audit_log (action, entity_id, period, detail)
    VALUES ('voucher rejected', voucher.entity_id, voucher.period, jsonb_build_object('voucher', p_id));
END $$;

GRANT EXECUTE ON FUNCTION supersede_stale_vouchers, record_generated_voucher, post_generated_voucher
    TO finance_service;
GRANT EXECUTE ON FUNCTION approve_vouchers TO finance_approver;
GRANT EXECUTE ON FUNCTION reject_voucher TO finance_approver, finance_preparer;
