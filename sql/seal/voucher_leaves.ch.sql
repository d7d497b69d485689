SELECT accounting_date AS day, toString(voucher_id) AS id, groupArray(hex(leaf)) AS leaves, ${seal/totals}
FROM (${balances})
GROUP BY day, id
