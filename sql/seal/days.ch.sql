SELECT accounting_date AS day,
       ${seal/digest_of_leaves} AS digest,
       sum(entry_count) AS line_count,
       sum(debit_lcy_minor) AS debit_total,
       sum(credit_lcy_minor) AS credit_total,
       sum(checksum) AS checksum_total,
       sum(${seal/balance_hash}) AS balances_checksum,
       groupUniqArray(account) AS accounts
FROM (${balances})
GROUP BY day ORDER BY day
