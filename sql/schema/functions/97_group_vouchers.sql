-- A group's own vouchers. Postgres knows no scheme: `finance_assets/group/vouchers.py` checks the names of their lines.

-- The order of the lines is no part of the content, so they are kept in one order.
CREATE OR REPLACE FUNCTION group_lines(p_lines jsonb, p_sign integer DEFAULT 1) RETURNS jsonb IMMUTABLE
RETURN (
    SELECT jsonb_agg(jsonb_build_object('line', line, 'amount_minor', p_sign * amount_minor, 'description', coalesce(description, ''))
                     ORDER BY p_sign * amount_minor DESC, line COLLATE "C", description COLLATE "C")
    FROM jsonb_to_recordset(p_lines) AS (line text, amount_minor bigint, description text));

CREATE OR REPLACE FUNCTION record_group_voucher(p_group text, p_name text, p_day date, p_lines jsonb, p_reverses integer)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    first_period integer := (SELECT min(m.first_period) FROM group_members m WHERE group_id = p_group);
    fault jsonb;
    given integer;
BEGIN
    SELECT CASE
        WHEN count(*) < 2 THEN message('it needs two lines or more')
        WHEN bool_or(line IS NULL OR coalesce(amount_minor, 0) = 0) THEN message('each of its rows needs a line and an amount')
        WHEN sum(amount_minor) <> 0 THEN message('its debits and credits differ')
        WHEN bool_or(line = 'cash') THEN message('a group''s voucher moves no cash')
        WHEN period_of(p_day) < first_period
            THEN message('the group starts in {month}', jsonb_build_object('month', period_label(first_period)))
        WHEN p_day > current_date + 366 THEN message('{day} is more than a year ahead', jsonb_build_object('day', day_value(p_day)))
    END INTO fault FROM jsonb_to_recordset(p_lines) AS (line text, amount_minor bigint);
    IF has_card_number(p_name) OR EXISTS (
        SELECT FROM jsonb_to_recordset(p_lines) AS (description text) WHERE has_card_number(description)) THEN
        PERFORM refuse(message('An entry holds a card number. Keep only its last four digits.'));
    ELSIF fault IS NOT NULL THEN
        PERFORM refuse(message('Entry {entry} is refused: {cause}', jsonb_build_object('entry', p_name, 'cause', fault)));
    END IF;
    INSERT INTO group_vouchers (group_id, number, name, accounting_date, lines, digest, reverses)
    VALUES (p_group, (SELECT coalesce(max(number), 0) + 1 FROM group_vouchers WHERE group_id = p_group), p_name, p_day, p_lines,
            encode(sha256(convert_to(jsonb_build_array(p_group, p_name, p_day, p_lines)::text, 'UTF8')), 'hex'), p_reverses)
    RETURNING number INTO given;
    PERFORM log_group_voucher(p_group, given, 'voucher prepared');
    RETURN given;
END $$;

CREATE OR REPLACE FUNCTION log_group_voucher(p_group text, p_number integer, p_action text) RETURNS void
BEGIN ATOMIC
    INSERT INTO audit_log (action, entity_id, period, detail)
    SELECT p_action, group_id, period_of(accounting_date), jsonb_build_object('voucher', number, 'name', name)
    FROM group_vouchers WHERE (group_id, number) = (p_group, p_number);
END;

-- The new voucher's number, or null for an entry that is already recorded.
CREATE OR REPLACE FUNCTION submit_group_voucher(p_group text, p_name text, p_day date, p_lines jsonb) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE earlier record;
BEGIN
    PERFORM take_group(p_group);
    PERFORM require_person('preparer');
    SELECT number, lines = group_lines(p_lines) AS is_repeat INTO earlier FROM group_vouchers v
    WHERE (group_id, accounting_date, name) = (p_group, p_day, p_name) AND status <> 'REJECTED'
      AND (lines = group_lines(p_lines) OR NOT EXISTS (
          SELECT FROM group_vouchers r WHERE (r.group_id, r.reverses, r.status) = (p_group, v.number, 'POSTED')))
    ORDER BY 2 DESC LIMIT 1;
    IF NOT FOUND THEN
        RETURN record_group_voucher(p_group, p_name, p_day, group_lines(p_lines), NULL);
    ELSIF NOT earlier.is_repeat THEN
        PERFORM refuse(message(
            'Voucher {number} is also named {entry} and has the same date, with other lines. '
            'Reject or reverse it first, or give this entry another name.',
            jsonb_build_object('number', earlier.number, 'entry', p_name)));
    END IF;
    RETURN NULL;
END $$;

-- It takes the group's turn, and refuses a voucher that has another status.
CREATE OR REPLACE FUNCTION take_group_voucher(p_group text, p_number integer, p_status text) RETURNS group_vouchers
LANGUAGE plpgsql AS $$
DECLARE voucher group_vouchers;
BEGIN
    PERFORM take_group(p_group);
    SELECT * INTO voucher FROM group_vouchers WHERE (group_id, number) = (p_group, p_number);
    IF NOT FOUND THEN
        PERFORM refuse(message('{group} has no voucher {number}.', jsonb_build_object('group', p_group, 'number', p_number)));
    ELSIF voucher.status <> p_status THEN
        PERFORM refuse(message(
            'Voucher {number} is {status}, and that needs one that is {needed}.',
            jsonb_build_object('number', p_number, 'status', message(voucher.status), 'needed', message(p_status))));
    END IF;
    RETURN voucher;
END $$;

CREATE OR REPLACE FUNCTION approve_group_voucher(p_group text, p_number integer, p_digest text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    voucher group_vouchers := take_group_voucher(p_group, p_number, 'WAITING');
    cause jsonb := CASE
        WHEN voucher.prepared_by = session_user
            THEN message('{login} prepared it, so a second person must', jsonb_build_object('login', session_user))
        WHEN voucher.digest IS DISTINCT FROM p_digest THEN message('its lines are not those that were shown') END;
BEGIN
    PERFORM require_person('approver');
    IF cause IS NOT NULL THEN
        PERFORM refuse(message('Voucher {id} cannot be approved: {cause}.', jsonb_build_object('id', p_number, 'cause', cause)));
    END IF;
    UPDATE group_vouchers SET status = 'POSTED', decided_by = session_user, decided_at = now()
    WHERE (group_id, number) = (p_group, p_number);
    PERFORM log_group_voucher(p_group, p_number, 'voucher approved');
END $$;

-- An approver rejects any waiting voucher; a preparer may withdraw their own.
CREATE OR REPLACE FUNCTION reject_group_voucher(p_group text, p_number integer, p_reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE voucher group_vouchers := take_group_voucher(p_group, p_number, 'WAITING');
BEGIN
    PERFORM require_person(CASE WHEN voucher.prepared_by = session_user THEN 'preparer' ELSE 'approver' END);
    IF (p_reason ~ '\S') IS NOT TRUE THEN
        PERFORM refuse(message('Give a reason.'));
    ELSIF has_card_number(p_reason) THEN
        PERFORM refuse(message('The reason holds a card number. Keep only its last four digits.'));
    END IF;
    UPDATE group_vouchers SET status = 'REJECTED', decided_by = session_user, decided_at = now(), reason = p_reason
    WHERE (group_id, number) = (p_group, p_number);
    PERFORM log_group_voucher(p_group, p_number, 'voucher rejected');
END $$;

-- Prepares the mirror image of a posted voucher, on its own day unless a later one is given.
CREATE OR REPLACE FUNCTION reverse_group_voucher(p_group text, p_number integer, p_day date) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE original group_vouchers := take_group_voucher(p_group, p_number, 'POSTED');
BEGIN
    PERFORM require_person('preparer');
    IF EXISTS (SELECT FROM group_vouchers WHERE (group_id, reverses) = (p_group, p_number) AND status <> 'REJECTED') THEN
        PERFORM refuse(message(
            'Voucher {id} is already reversed, or its reversal waits for approval.', jsonb_build_object('id', p_number)));
    ELSIF p_day < original.accounting_date THEN
        PERFORM refuse(message(
            'A reversal cannot be dated before its voucher ({day}).',
            jsonb_build_object('day', day_value(original.accounting_date))));
    END IF;
    RETURN record_group_voucher(
        p_group, 'Reversal of ' || original.name, coalesce(p_day, original.accounting_date), group_lines(original.lines, -1), p_number);
END $$;

CREATE OR REPLACE FUNCTION keep_group() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF OLD.group_id IN (SELECT group_id FROM group_vouchers UNION ALL SELECT group_id FROM group_seals) THEN
        PERFORM refuse(message(
            '{group} has vouchers or seals, which are kept for good, so it cannot be removed.',
            jsonb_build_object('group', OLD.group_id)));
    END IF;
    RETURN OLD;
END $$;

CREATE OR REPLACE TRIGGER keep_group BEFORE DELETE ON groups FOR EACH ROW EXECUTE FUNCTION keep_group();

GRANT EXECUTE ON FUNCTION submit_group_voucher, reverse_group_voucher TO finance_preparer;
GRANT EXECUTE ON FUNCTION approve_group_voucher TO finance_approver;
GRANT EXECUTE ON FUNCTION reject_group_voucher TO finance_approver, finance_preparer;
