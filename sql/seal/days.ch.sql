SELECT accounting_date AS day, ${seal/digest_of_leaves} AS digest, ${seal/totals}
FROM (${balances})
GROUP BY day ORDER BY day
