INSERT INTO month_runs VALUES (%(entity)s, %(period)s, %(run)s, %(outcome)s, %(message)s)
ON CONFLICT (entity_id, period) DO UPDATE SET
    run_id = excluded.run_id, outcome = excluded.outcome, message = excluded.message, ended_at = now()
