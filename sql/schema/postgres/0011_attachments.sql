-- Supporting documents. They reach the locked bucket only with the seal of a posted voucher.
CREATE TABLE voucher_attachments (
    tx_id       uuid REFERENCES journal_vouchers,
    name        text NOT NULL CHECK (length(name) BETWEEN 1 AND 255),
    content     bytea NOT NULL,
    sha256      text GENERATED ALWAYS AS (encode(sha256(content), 'hex')) STORED,
    attached_by text NOT NULL DEFAULT session_user,
    attached_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tx_id, sha256)
);

-- An approval covers the documents, so they change only before it.
CREATE FUNCTION guard_attachments() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    given voucher_attachments := coalesce(NEW, OLD);
    voucher journal_vouchers;
BEGIN
    SELECT * INTO voucher FROM journal_vouchers WHERE tx_id = given.tx_id FOR NO KEY UPDATE;
    IF voucher.status <> 'WAITING' THEN
        RAISE EXCEPTION 'Voucher % is already %, so its documents cannot change.', given.tx_id, voucher.status;
    ELSIF given.attached_by <> session_user THEN
        RAISE EXCEPTION 'Only % can remove %.', given.attached_by, given.name;
    ELSIF TG_OP = 'INSERT' AND (length(NEW.content) NOT BETWEEN 1 AND 20 * 2 ^ 20
        OR (SELECT count(*) FROM voucher_attachments WHERE tx_id = NEW.tx_id) >= 50) THEN
        RAISE EXCEPTION 'A voucher takes up to 50 documents, each of 1 byte to 20 MB.';
    END IF;
    INSERT INTO audit_log (action, entity_id, period, detail)
    VALUES (CASE TG_OP WHEN 'INSERT' THEN 'document attached' ELSE 'document removed' END, voucher.entity_id,
            voucher.period, jsonb_build_object('voucher', given.tx_id, 'name', given.name));
    RETURN given;
END $$;
CREATE TRIGGER guard BEFORE INSERT OR DELETE ON voucher_attachments FOR EACH ROW EXECUTE FUNCTION guard_attachments();
CREATE TRIGGER keep BEFORE UPDATE OR TRUNCATE ON voucher_attachments FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

GRANT SELECT ON voucher_attachments TO finance_reader;
GRANT INSERT (tx_id, name, content), DELETE ON voucher_attachments TO finance_preparer, finance_approver;
