SELECT tx_id, accounting_date, digest AS stored_digest, digest # sides_digest(debit_currency, credit_currency) AS digest
FROM transactions
WHERE entity_id = %(entity)s AND status = 'CONFIRMED'
  AND accounting_date >= %(first_day)s AND accounting_date <= %(last_day)s
  AND recorded_at < coalesce(%(horizon)s::timestamptz, 'infinity')
