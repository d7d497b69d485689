INSERT INTO voucher_attachments (tx_id, name, content) VALUES (%(id)s, %(name)s, %(content)s) ON CONFLICT DO NOTHING
