SELECT digest, last_day FROM standing_statements WHERE bank_id = %(bank)s::integer ORDER BY last_day
