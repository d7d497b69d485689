sum(entry_count) AS line_count,
sum(debit_lcy_minor) AS debit_total,
sum(credit_lcy_minor) AS credit_total,
sum(checksum) AS checksum_total,
sum(${seal/balance_hash}) AS balances_checksum,
groupUniqArray(account) AS accounts
