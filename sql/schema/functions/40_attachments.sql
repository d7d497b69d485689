-- An approval covers the documents, so they change only before it.
CREATE OR REPLACE FUNCTION guard_attachments() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    given voucher_attachments := coalesce(NEW, OLD);
    voucher journal_vouchers;
BEGIN
    SELECT * INTO voucher FROM journal_vouchers WHERE tx_id = given.tx_id AND is_own(entity_id) FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM refuse(message('There is no voucher {id}.', jsonb_build_object('id', given.tx_id)));
    ELSIF voucher.status <> 'WAITING' THEN
        PERFORM refuse(message(
            'Voucher {id} is already {status}, so its documents cannot change.',
            jsonb_build_object('id', given.tx_id, 'status', message(voucher.status))));
    ELSIF given.attached_by <> session_user THEN
        PERFORM refuse(message(
            'Only {login} can remove {document}.', jsonb_build_object('login', given.attached_by, 'document', given.name)));
    ELSIF TG_OP = 'INSERT' AND (length(NEW.content) NOT BETWEEN 1 AND 20 * 2 ^ 20
        OR (SELECT count(*) FROM voucher_attachments WHERE tx_id = NEW.tx_id) >= 50) THEN
        PERFORM refuse(message('A voucher takes up to 50 documents, each of 1 byte to 20 MB.'));
    END IF;
    INSERT INTO audit_log (action, entity_id, period, detail)
    VALUES (CASE TG_OP WHEN 'INSERT' THEN 'document attached' ELSE 'document removed' END, voucher.entity_id,
            voucher.period, jsonb_build_object('voucher', given.tx_id, 'name', given.name));
    RETURN given;
END $$;
