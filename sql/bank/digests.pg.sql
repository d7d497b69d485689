SELECT digest, last_day FROM bank_imports JOIN bank_statements USING (import_id) WHERE bank_id = %(bank)s::integer
