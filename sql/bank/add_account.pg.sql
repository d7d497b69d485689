INSERT INTO bank_accounts (entity_id, account, currency) VALUES (%(entity)s, %(account)s, %(currency)s)
ON CONFLICT DO NOTHING
