-- When an opening balance arose, which is what it is aged from. Null: the line has its voucher's instant.
ALTER TABLE voucher_lines ADD COLUMN event_ts timestamptz;

-- What looked wrong, as doubts_of gives it: a generated voucher's from its making, a person's from its approval.
ALTER TABLE journal_vouchers ADD COLUMN doubts jsonb;
UPDATE journal_vouchers SET doubts = '[{"kind": "amounts_listed"}]'
WHERE status = 'WAITING' AND notes @> '[["amounts far from the rate"]]';

-- Their arguments or results change.
DROP FUNCTION approve_vouchers, finalize_periods, quoted_rate;
