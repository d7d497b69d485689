'tx_id UUID, line_no UInt32, entity_id String, accounting_date Date, event_ts DateTime64(6, \'UTC\'),
account String, cost_center String, counterparty_id Int64, currency String, debit_minor Int64, credit_minor Int64,
debit_lcy_minor Int64, credit_lcy_minor Int64, reference String, description String, source String'
