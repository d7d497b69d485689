-- The JSON travels as bytes, which the driver sends without a copy of its own.
SELECT id FROM submit_vouchers(%(entity)s, %(kind)s, convert_from(%(entries)b, 'UTF8')::jsonb) AS id
