INSERT INTO ${into} (account, cost_center, currency, counterparty_id, amount_minor, debit_lcy_minor, credit_lcy_minor)
SELECT account, cost_center, currency, counterparty_id, amount_minor,
       greatest(amount_lcy_minor, 0), greatest(-amount_lcy_minor, 0)
FROM (${vouchers/complement})
