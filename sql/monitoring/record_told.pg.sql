INSERT INTO webhook_events (event_id) VALUES (%(event_id)s) ON CONFLICT DO NOTHING
