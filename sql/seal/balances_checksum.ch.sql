SELECT sum(${seal/balance_hash}) AS checksum FROM (${balances})
