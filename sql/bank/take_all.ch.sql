INSERT INTO ${fresh} (${bank/line_columns})
SELECT id, line_no, greatest(day, {not_before:Date}), amount_minor, reference, description, kind, payout, fee_minor FROM (${bank/given_lines})
