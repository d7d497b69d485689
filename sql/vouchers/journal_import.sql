-- name submit: postgres
-- The JSON travels as bytes, which the driver sends without a copy of its own.
SELECT id FROM submit_vouchers(%(entity)s, %(kind)s, convert_from(%(entries)b, 'UTF8')::jsonb) AS id

-- name earlier: postgres
SELECT name, tx_id, is_repeat
FROM unnest(%(names)s::text[], %(days)s::date[], %(keys)s::text[]) AS given (name, day, content_key),
     earlier_voucher(%(entity)s, %(kind)s, name, day, content_key)

-- name restate: postgres
SELECT id FROM submit_restatements(%(entity)s, convert_from(%(entries)b, 'UTF8')::jsonb) AS id

-- name earlier_restated: postgres
SELECT name, tx_id, is_repeat
FROM unnest(%(names)s::text[], %(days)s::date[], %(keys)s::text[]) AS given (name, day, content_key),
     earlier_restatement(%(entity)s, name, day, content_key)
