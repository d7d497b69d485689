INSERT INTO ${into} SELECT * FROM (${journal/balances_of_lines})
