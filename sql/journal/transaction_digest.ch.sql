-- The twin of transactions.digest in Postgres, which counts time from the year 2000.
byteSwap(reinterpretAsInt64(SHA256(concat(
    UUIDToNum(tx_id), UUIDToNum(idempotency_key), UUIDToNum(reverses_tx_id), UUIDToNum(carried_from_tx_id),
    reinterpretAsFixedString(byteSwap(toUnixTimestamp64Micro(event_ts) - 946684800000000)),
    reinterpretAsFixedString(byteSwap(toUnixTimestamp64Micro(recorded_at) - 946684800000000)),
    reinterpretAsFixedString(byteSwap(toInt32(toInt32(accounting_date) - 10957))),
    reinterpretAsFixedString(byteSwap(amount_minor)),
    reinterpretAsFixedString(byteSwap(amount_lcy_minor)),
    reinterpretAsFixedString(byteSwap(counterparty_id)),
    reinterpretAsFixedString(byteSwap(credit_counterparty_id)),
    reinterpretAsFixedString(byteSwap(account_id)),
    concat(entity_id, '\x1f'), concat(channel, '\x1f'), concat(tx_type, '\x1f'), concat(debit_account, '\x1f'),
    concat(credit_account, '\x1f'), concat(cost_center, '\x1f'), concat(currency, '\x1f'), concat(status, '\x1f'),
    reference
))))
