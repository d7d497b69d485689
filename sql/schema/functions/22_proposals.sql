-- The same person's same proposal, while it waits, is made once.
CREATE OR REPLACE FUNCTION propose_change(p_kind text, p_target text, p_file text, p_content jsonb, p_changes jsonb)
RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE id bigint;
BEGIN
    PERFORM require_person(CASE WHEN pg_has_role(session_user, 'finance_approver', 'MEMBER') THEN 'approver' ELSE 'preparer' END);
    PERFORM require_may_change(p_kind, p_target);
    SELECT proposal_id INTO id FROM proposals
    WHERE (kind, target, changes, proposed_by, status) = (p_kind, p_target, p_changes, session_user::text, 'WAITING');
    IF NOT FOUND THEN
        INSERT INTO proposals (kind, target, file, content, changes)
        VALUES (p_kind, p_target, p_file, p_content, p_changes) RETURNING proposal_id INTO id;
        PERFORM log_proposal(id, 'change proposed');
    END IF;
    RETURN id;
END $$;

CREATE OR REPLACE FUNCTION log_proposal(p_id bigint, p_action text) RETURNS void
BEGIN ATOMIC
    INSERT INTO audit_log (action, entity_id, detail)
    SELECT p_action, CASE kind WHEN 'rules' THEN target END, jsonb_strip_nulls(jsonb_build_object(
        'change', proposal_id, 'chart', CASE kind WHEN 'chart' THEN target END, 'file', file, 'reason', nullif(reason, '')))
    FROM proposals WHERE proposal_id = p_id;
END;

CREATE OR REPLACE FUNCTION waiting_proposal(p_id bigint) RETURNS proposals LANGUAGE plpgsql AS $$
DECLARE proposal proposals;
BEGIN
    SELECT * INTO proposal FROM proposals WHERE proposal_id = p_id AND status = 'WAITING' AND may_change(kind, target) FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM refuse(message('Change {number} does not wait for a decision.', jsonb_build_object('number', p_id)));
    END IF;
    RETURN proposal;
END $$;

-- It goes on waiting until the service has imported it, so an approval that is cut short can be repeated.
CREATE OR REPLACE FUNCTION approve_change(p_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    PERFORM require_person('approver');
    IF (waiting_proposal(p_id)).proposed_by = session_user THEN
        PERFORM refuse(message(
            'You proposed change {number}, so a second person must approve it.', jsonb_build_object('number', p_id)));
    END IF;
    UPDATE proposals SET decided_by = session_user WHERE proposal_id = p_id;
    PERFORM log_proposal(p_id, 'change approved');
END $$;

CREATE OR REPLACE FUNCTION record_change_applied(p_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    IF (waiting_proposal(p_id)).decided_by IS NULL THEN
        PERFORM refuse(message('Nobody has approved change {number}.', jsonb_build_object('number', p_id)));
    END IF;
    UPDATE proposals SET status = 'APPROVED' WHERE proposal_id = p_id;
END $$;

CREATE OR REPLACE FUNCTION reject_change(p_id bigint, p_reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    IF (waiting_proposal(p_id)).proposed_by <> session_user THEN
        PERFORM require_person('approver');
    END IF;
    IF has_card_number(p_reason) THEN
        PERFORM refuse(message('The reason holds a card number. Keep only its last four digits.'));
    END IF;
    UPDATE proposals SET status = 'REJECTED', decided_by = session_user, reason = p_reason WHERE proposal_id = p_id;
    PERFORM log_proposal(p_id, 'change rejected');
END $$;

GRANT EXECUTE ON FUNCTION propose_change, approve_change, reject_change TO finance_preparer, finance_approver;
GRANT EXECUTE ON FUNCTION record_change_applied TO finance_service;
