tx_id, idempotency_key, entity_id, channel, tx_type, event_ts, accounting_date, account_id, debit_account,
credit_account, cost_center, counterparty_id, credit_counterparty_id, currency, amount_minor, amount_lcy_minor,
status, reference, reverses_tx_id, debit_currency, credit_currency
