SELECT entity_id, account, bank_id, ARRAY(SELECT DISTINCT period_of(day) FROM bank_days d WHERE d.import_id = i.import_id) AS periods
FROM bank_accounts JOIN bank_imports i USING (bank_id) WHERE import_id = %(id)s
