SELECT day FROM (${bank/month_lines}) WHERE fee_minor != 0 GROUP BY day ORDER BY count() DESC, day LIMIT 1
