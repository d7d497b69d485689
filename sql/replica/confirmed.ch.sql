-- A month's confirmed transactions, each once. An empty entity means all; a horizon of 0, no horizon.
SELECT *, bitXor(${journal/transaction_digest}, if(
           debit_currency = '' AND credit_currency = '', 0,
           byteSwap(reinterpretAsInt64(SHA256(concat(toString(debit_currency), '\x1f', toString(credit_currency))))))) AS digest
FROM finance.transactions FINAL
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND status = 'CONFIRMED' AND _peerdb_is_deleted = 0
  AND ({entity:String} = '' OR entity_id = {entity:String})
  AND ({horizon_us:Int64} = 0 OR toUnixTimestamp64Micro(recorded_at) < {horizon_us:Int64})
