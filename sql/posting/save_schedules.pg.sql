INSERT INTO schedules
SELECT %(entity)s, name, %(import_id)s::bigint, kind, debit, credit, first_period, amount_minor, months, last_period,
       party, cost_center, percents, aged_account
FROM jsonb_populate_recordset(NULL::schedules, %(schedules)s)
