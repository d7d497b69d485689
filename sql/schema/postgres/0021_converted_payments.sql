-- Null or empty, or the entity's currency: that side's line is then the functional amount, in that currency.
-- With no default, they rewrite no row.
ALTER TABLE transactions ADD COLUMN debit_currency text, ADD COLUMN credit_currency text;
ALTER TYPE leg ADD ATTRIBUTE debit_currency text, ADD ATTRIBUTE credit_currency text;

-- The payments that name either, kept by the guard. The stored digest could not take in two more columns without
-- a rewrite, so the cut-off adds them for these rows. An index would do, but building it would hold payments up.
CREATE TABLE converted_payments (
    entity_id       text,
    accounting_date date,
    tx_id           uuid,
    PRIMARY KEY (entity_id, accounting_date, tx_id)
);

GRANT INSERT (debit_currency, credit_currency) ON transactions TO finance_service;
GRANT SELECT ON converted_payments TO finance_reader;

-- It gains a day.
DROP FUNCTION reverse_entry;
