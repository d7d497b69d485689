-- name figures: postgres
SELECT part, line, amount_minor FROM comparatives
WHERE entity_id = %(entity)s AND scheme = %(scheme)s AND year_end = %(year_end)s AND currency = %(currency)s

-- name remove: postgres
DELETE FROM comparatives WHERE entity_id = %(entity)s AND scheme = %(scheme)s

-- name add: postgres
INSERT INTO comparatives (entity_id, scheme, year_end, currency, part, line, amount_minor)
SELECT %(entity)s, %(scheme)s, %(year_end)s, %(currency)s, part, line, amount_minor
FROM jsonb_to_recordset(%(rows)s) AS given (part text, line text, amount_minor bigint)

-- name opening_balances: postgres
SELECT account, sum(amount_lcy_minor) AS balance_minor
FROM journal_vouchers JOIN voucher_lines USING (tx_id)
WHERE entity_id = %(entity)s AND kind = 'OPENING' AND status = 'POSTED' AND NOT generated
GROUP BY account HAVING sum(amount_lcy_minor) <> 0

-- name lock: postgres
-- One import at a time. Readers do not wait.
LOCK TABLE comparatives IN EXCLUSIVE MODE
