SELECT name, tx_id, is_repeat
FROM unnest(%(names)s::text[], %(days)s::date[], %(keys)s::text[]) AS given (name, day, content_key),
     earlier_voucher(%(entity)s, %(kind)s, name, day, content_key)
