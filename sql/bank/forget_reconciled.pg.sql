DELETE FROM reconciliations WHERE bank_id = %(bank)s::integer
