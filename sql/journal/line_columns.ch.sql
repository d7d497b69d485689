-- The accounting columns of a line: what is sealed, staged and archived.
tx_id, line_no, entity_id, accounting_date, event_ts, account, cost_center, counterparty_id, currency,
debit_minor, credit_minor, debit_lcy_minor, credit_lcy_minor, reference, description, source
