SELECT day, count(*) AS confirmed, max(confirmation_id) AS latest FROM standing_confirmations
WHERE bank_id = %(bank)s::integer AND day BETWEEN %(first_day)s AND %(last_day)s GROUP BY day ORDER BY day
