INSERT INTO transactions (${payments/given_columns})
SELECT DISTINCT ON (tx_id) ${payments/given_columns}
FROM pg_temp.incoming i
WHERE NOT EXISTS (SELECT FROM transactions t WHERE t.tx_id = i.tx_id OFFSET 0)
ORDER BY tx_id, row
