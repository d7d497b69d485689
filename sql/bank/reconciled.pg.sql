SELECT period, inputs, parts FROM reconciliations WHERE bank_id = %(bank)s::integer
