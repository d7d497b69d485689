COPY (
    SELECT tx_id, idempotency_key, entity_id, channel, tx_type, event_ts, accounting_date, account_id,
           debit_account, credit_account, cost_center, counterparty_id, currency, amount_minor, amount_lcy_minor,
           status, credit_counterparty_id, reference, reverses_tx_id, carried_from_tx_id, recorded_at,
           debit_currency, credit_currency
    FROM transactions
    WHERE entity_id = ANY (ARRAY(SELECT entity_id FROM entities UNION SELECT entity_id FROM adopted_periods))
      AND accounting_date >= first_day(%(period)s) AND accounting_date < first_day(next_period(%(period)s))
) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *)
