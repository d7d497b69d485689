-- A deleted row's marker has no date, so it lies in another partition. Only a pending row can be deleted.
SELECT *, toUnixTimestamp64Micro(recorded_at) AS recorded_us FROM finance.transactions FINAL
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND _peerdb_is_deleted = 0
  AND (status != 'PENDING' OR tx_id NOT IN (
      SELECT tx_id FROM finance.transactions WHERE accounting_date < '1971-01-01' AND _peerdb_is_deleted = 1))
