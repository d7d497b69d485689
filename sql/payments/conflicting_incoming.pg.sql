-- A row that the same file goes on to settle is no conflict.
SELECT row, tx_id, (
    SELECT string_agg(key, ', ') FROM jsonb_each(to_jsonb(given) - '{row,status}'::text[])
    WHERE value <> to_jsonb(stored) -> key
) AS differing, stored_status
FROM pg_temp.incoming given
CROSS JOIN LATERAL (SELECT t FROM transactions t WHERE t.tx_id = given.tx_id OFFSET 0) AS found (stored)
CROSS JOIN LATERAL (
    SELECT CASE (stored).status WHEN 'REJECTED' THEN settled_status(given.tx_id) ELSE (stored).status END
) AS effective (stored_status)
WHERE (given.idempotency_key, given.entity_id, given.channel, given.tx_type, given.event_ts, given.accounting_date,
       given.account_id, given.debit_account, given.credit_account, given.cost_center, given.counterparty_id,
       given.credit_counterparty_id, given.currency, given.amount_minor, given.amount_lcy_minor, given.reference,
       given.reverses_tx_id, given.debit_currency, given.credit_currency)
      IS DISTINCT FROM
      ((stored).idempotency_key, (stored).entity_id, (stored).channel, (stored).tx_type, (stored).event_ts,
       (stored).accounting_date, (stored).account_id, (stored).debit_account, (stored).credit_account,
       (stored).cost_center, (stored).counterparty_id, (stored).credit_counterparty_id, (stored).currency,
       (stored).amount_minor, (stored).amount_lcy_minor, (stored).reference, (stored).reverses_tx_id,
       nullif((stored).debit_currency, ''), nullif((stored).credit_currency, ''))
   OR given.status <> stored_status AND NOT (
       given.status = 'PENDING' AND given.tx_id IN (SELECT tx_id FROM pg_temp.incoming WHERE status <> 'PENDING'))
ORDER BY row LIMIT 50
