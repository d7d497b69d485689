SELECT DISTINCT ON (name) name, kind, debit, credit, first_period, amount_minor, months, last_period, party, cost_center,
       percents, aged_account
FROM schedules WHERE entity_id = %(entity)s ORDER BY name, import_id DESC
