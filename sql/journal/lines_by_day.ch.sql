SELECT accounting_date AS day, count() AS line_count FROM (${lines}) GROUP BY day ORDER BY day
