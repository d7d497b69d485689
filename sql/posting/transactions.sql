-- name given_columns: postgres
tx_id, idempotency_key, entity_id, channel, tx_type, event_ts, accounting_date, account_id, debit_account,
credit_account, cost_center, counterparty_id, credit_counterparty_id, currency, amount_minor, amount_lcy_minor,
status, reference, reverses_tx_id, debit_currency, credit_currency

-- name create_incoming: postgres
CREATE TEMPORARY TABLE incoming ON COMMIT DROP AS
SELECT 0::bigint AS row, ${posting/transactions/given_columns} FROM transactions WITH NO DATA

-- name analyze_incoming: postgres
ANALYZE pg_temp.incoming

-- name settle_incoming: postgres
UPDATE transactions t SET status = i.status
FROM pg_temp.incoming i
WHERE t.tx_id = i.tx_id AND i.status <> 'PENDING' AND t.status <> 'CONFIRMED' AND settled_status(t.tx_id) = 'PENDING'

-- name insert_incoming: postgres
INSERT INTO transactions (${posting/transactions/given_columns})
SELECT DISTINCT ON (tx_id) ${posting/transactions/given_columns}
FROM pg_temp.incoming i
WHERE NOT EXISTS (SELECT FROM transactions t WHERE t.tx_id = i.tx_id OFFSET 0)
ORDER BY tx_id, row

-- name reused_incoming: postgres
-- The last new row whose key another payment has, in the books or in the file.
WITH keys AS (
    SELECT row, tx_id, name, value, min(tx_id::text) OVER same <> max(tx_id::text) OVER same AS is_repeated
    FROM pg_temp.incoming, LATERAL (VALUES
        ('idempotency_key', idempotency_key), ('reverses_tx_id', CASE WHEN status <> 'REJECTED' THEN reverses_tx_id END)
    ) AS given (name, value)
    WHERE value IS NOT NULL WINDOW same AS (PARTITION BY name, value)
)
SELECT row, name, value FROM keys k
WHERE NOT EXISTS (SELECT FROM transactions t WHERE t.tx_id = k.tx_id OFFSET 0) AND (is_repeated OR CASE name
    WHEN 'idempotency_key' THEN EXISTS (SELECT FROM transactions WHERE idempotency_key = value OFFSET 0)
    ELSE EXISTS (SELECT FROM transactions WHERE reverses_tx_id = value AND status <> 'REJECTED' OFFSET 0) END)
ORDER BY row DESC LIMIT 1

-- name conflicting_incoming: postgres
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

-- name drop_incoming: postgres
DROP TABLE pg_temp.incoming

-- name describe: postgres
SELECT entity_id AS entity, accounting_date AS date, status, currency, amount_minor, amount_lcy_minor,
       debit_account::text, credit_account::text, debit_currency, credit_currency,
       nullif(counterparty_id, 0) AS party, nullif(credit_counterparty_id, 0) AS credit_party,
       cost_center, reference, tx_type AS payment_type, channel, event_ts AS instant, recorded_at, idempotency_key,
       (SELECT entry_id FROM entries WHERE entry_id = leg_id(t.tx_id, 0)) AS entry,
       (SELECT trim_scale(round(rate[1] / rate[2], 10))::text FROM leg_rates WHERE tx_id = leg_id(t.tx_id, leg_number(t.tx_id) & 65535)) AS rate,
       reverses_tx_id AS reverses, carried_from_tx_id AS carried_from,
       (SELECT r.tx_id FROM transactions r WHERE r.reverses_tx_id = t.tx_id AND r.status <> 'REJECTED') AS reversed_by
FROM transactions t WHERE tx_id = %(id)s
