-- name layout: clickhouse
SELECT engine_full, partition_key, sorting_key FROM system.tables WHERE database = 'finance' AND name = {table:String}

-- name is_hidden: clickhouse
SELECT total_rows > 0 AND NOT EXISTS (SELECT 1 FROM finance.transactions) AS is_hidden
FROM system.tables WHERE database = 'finance' AND name = 'transactions'

-- name add_arrival_time: clickhouse
-- A pipe can be set to leave it out.
ALTER TABLE finance.transactions ADD COLUMN IF NOT EXISTS _peerdb_synced_at DateTime64(9) DEFAULT now64()

-- name create_aside: clickhouse
-- The columns stay the CDC's own, since it goes on writing them.
CREATE TABLE ${aside} AS finance.transactions
ENGINE = ReplacingMergeTree(_peerdb_version)
PARTITION BY toYYYYMM(accounting_date)
PRIMARY KEY tx_id
ORDER BY tx_id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1

-- name copy_aside: clickhouse
INSERT INTO ${aside} SELECT * FROM finance.transactions

-- name exchange: clickhouse
EXCHANGE TABLES finance.transactions AND ${aside}

-- name copy_late_rows: clickhouse
-- A snapshot's rows have version 0, and were all there before the mending began.
INSERT INTO finance.transactions
SELECT * FROM ${aside}
WHERE _peerdb_version > 0 AND _peerdb_synced_at >= toDateTime({since:UInt32})
  AND (tx_id, _peerdb_version) NOT IN (
      SELECT tx_id, _peerdb_version FROM finance.transactions
      WHERE _peerdb_version > 0 AND _peerdb_synced_at >= toDateTime({since:UInt32}))
