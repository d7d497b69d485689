INSERT INTO confirmed_months VALUES (%(bank)s::integer, %(period)s, %(inputs)s, %(parts)s)
ON CONFLICT (bank_id, period) DO UPDATE SET inputs = excluded.inputs, parts = excluded.parts
