-- Nothing can be taken out of the locked archive, so no card number may get in. cards.py has the
-- same rule, to name a file's rows and to mask statements; a test keeps the two alike.
CREATE OR REPLACE FUNCTION finds_card_number(p_text text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE digits text;
BEGIN
    FOR digits IN
        SELECT translate(run[1], ' -', '') FROM regexp_matches(
            p_text,
            '(?<![0-9A-Za-z])(?<![0-9]\.)(?:[A-Z]{2}[0-9]{2}(?: [0-9A-Z]{4}){3,}'  -- an IBAN, passed over
            '|([0-9]{14,19}|[0-9]{4}(?:[ -][0-9]{4}){3,}|[0-9]{4}[ -][0-9]{6}[ -][0-9]{4,5}))(?![0-9A-Za-z])', 'g') AS run
    LOOP
        CONTINUE WHEN digits IS NULL OR digits !~ (
            '^(?:(?=4|62).{16}(?:...)?|(?=5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720|6011|64[4-9]|65|352[89]|35[3-8]).{16}'
            '|(?=3[47]).{15}|(?=30[0-5]|3[68]).{14})$');
        IF (SELECT sum(CASE place % 2 WHEN 1 THEN digit ELSE translate(digit, '0123456789', '0246813579') END::integer) % 10 = 0
            FROM string_to_table(reverse(digits), NULL) WITH ORDINALITY AS luhn (digit, place)) THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END $$;

-- Inlined into its caller, so that ordinary text costs one simple pattern and no call.
CREATE OR REPLACE FUNCTION has_card_number(p_text text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN p_text ~ '(^|[^0-9A-Za-z])(2[2-7]|[3-6][0-9])[0-9]{2}[0-9 -]{10}' AND finds_card_number(p_text);

-- A trigger's second argument is the column by which the message names the row.
CREATE OR REPLACE FUNCTION refuse_card_number() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    facts jsonb := jsonb_build_object('row', to_jsonb(NEW) ->> TG_ARGV[1]);
    place jsonb := CASE TG_TABLE_NAME
        WHEN 'journal_vouchers' THEN message('The name or the reason of a voucher of {row}', facts)
        WHEN 'voucher_lines' THEN message('Line {row} of a voucher', facts)
        WHEN 'voucher_attachments' THEN message('The name of a document of voucher {row}', facts)
        WHEN 'schedules' THEN message('The name or the cost centre of a schedule that debits {row}', facts)
        WHEN 'chart_of_accounts' THEN message('The name of account {row}', facts)
        ELSE message('The note')
    END;
BEGIN
    PERFORM refuse(message('{place} holds a card number. Keep only its last four digits.', jsonb_build_object('place', place)));
END $$;

GRANT EXECUTE ON FUNCTION has_card_number, finds_card_number TO finance_reader;
