SELECT DISTINCT entry_id FROM open_holds WHERE expires_at <= now() LIMIT 10000
