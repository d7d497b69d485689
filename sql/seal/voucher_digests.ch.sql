SELECT toString(voucher_id) AS id, lower(hex(SHA256(unhex(${seal/digest_of_leaves})))) AS digest
FROM (${balances})
GROUP BY voucher_id, accounting_date
