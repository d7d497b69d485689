SELECT entity_id AS entity, accounting_date AS date, status, currency, amount_minor, amount_lcy_minor,
       debit_account::text, credit_account::text, debit_currency, credit_currency,
       nullif(counterparty_id, 0) AS party, nullif(credit_counterparty_id, 0) AS credit_party,
       cost_center, reference, tx_type AS payment_type, channel, event_ts AS instant, recorded_at, idempotency_key,
       (SELECT entry_id FROM entries WHERE entry_id = leg_id(t.tx_id, 0)) AS entry,
       (SELECT trim_scale(round(rate[1] / rate[2], 10))::text FROM leg_rates WHERE tx_id = leg_id(t.tx_id, leg_number(t.tx_id) & 65535)) AS rate,
       reverses_tx_id AS reverses, carried_from_tx_id AS carried_from,
       (SELECT r.tx_id FROM transactions r WHERE r.reverses_tx_id = t.tx_id AND r.status <> 'REJECTED') AS reversed_by
FROM transactions t WHERE tx_id = %(id)s
