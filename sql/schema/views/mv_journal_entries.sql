-- Spares the close from writing the month's lines. Nothing trusts it: control 1c proves them.
ALTER TABLE finance.mv_journal_entries MODIFY QUERY
SELECT ${proof/origins/implied_columns}
FROM finance.transactions
ARRAY JOIN [toUInt32(1), toUInt32(2)] AS line_no
WHERE status = 'CONFIRMED' AND _peerdb_is_deleted = 0
