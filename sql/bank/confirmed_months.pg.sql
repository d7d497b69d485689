SELECT period, inputs, parts FROM confirmed_months WHERE bank_id = %(bank)s::integer
