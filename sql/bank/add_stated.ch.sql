-- Beside the confirmations, the statements' lines that may be the same.
INSERT INTO ${into} (bank_id, ${bank/line_columns})
SELECT 'stated', * FROM (${bank/live_lines})
WHERE amount_minor IN (SELECT amount_minor FROM ${into})
   OR amount_minor - fee_minor IN (SELECT amount_minor - fee_minor FROM ${into})
