-- The kinds of generated voucher are listed in one place, `core/sources.py`.
ALTER TABLE journal_vouchers DROP CONSTRAINT journal_vouchers_kind_check,
    ADD CONSTRAINT journal_vouchers_kind_check CHECK (kind ~ '^[A-Z_]+$' AND kind NOT IN ('OPERATION', 'ADJUSTMENT'));

-- It gives a message, which the desk can translate.
DROP FUNCTION close_obstacle;
DROP FUNCTION IF EXISTS restore_obstacle;
ALTER TABLE month_runs ALTER message DROP NOT NULL,
    ALTER message TYPE jsonb USING jsonb_build_object('text', '{words}', 'values', jsonb_build_object('words', message));
