SELECT * FROM (${vouchers/complement}) LIMIT 50
