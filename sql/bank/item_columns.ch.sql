id, line_no, day, amount_minor, reference, description, kind, payout
