-- A month's confirmed transactions, each once. An empty entity means all; a horizon of 0, no horizon.
SELECT *, ${journal/transaction_digest} AS digest
FROM finance.transactions FINAL
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND status = 'CONFIRMED' AND _peerdb_is_deleted = 0
  AND ({entity:String} = '' OR entity_id = {entity:String})
  AND ({horizon_us:Int64} = 0 OR toUnixTimestamp64Micro(recorded_at) < {horizon_us:Int64})
