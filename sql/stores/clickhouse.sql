-- name identity: clickhouse
-- Services of one warehouse share a table's id. So do replicas that copy each other, but those can be behind.
-- Where the roles are in use, a user with none of these reads some rows or none.
SELECT concat(uuid, if(engine LIKE 'Shared%', '', hostName()),
              hasAny(enabledRoles(), ['finance_owner', 'finance_close', 'finance_auditor']))
FROM system.tables WHERE database = 'finance' AND name = 'journal_entries'

-- name tables_named: clickhouse
SELECT name FROM system.tables WHERE database = 'finance' AND startsWith(name, {prefix:String})

-- name marked_tables: clickhouse
('transactions', 'journal_entries', 'daily_balances', 'positions', 'year_positions', 'bank_lines', 'bank_items')

-- name shared_tables: clickhouse
SELECT name FROM system.tables
WHERE database = 'finance' AND name IN ${stores/clickhouse/marked_tables} AND engine LIKE 'Shared%'

-- name part_files: clickhouse
SELECT name, hash_of_all_files FROM system.parts
WHERE database = 'finance' AND table = {table:String} AND partition = {partition:String} AND active AND ${caught_up}

-- name parts: clickhouse
-- The first word, the partition's origin, changes only when it is swapped or emptied.
-- A merge keeps the highest block number, so it changes the mark only when it collapses copies.
-- An empty part may stand in a dropped one's place for a while.
-- An entity's partitions start with its id. Those of the replica are everyone's.
WITH (SELECT mapFromArrays(groupArray(name), groupArray(uuid)) FROM system.tables WHERE database = 'finance') AS ids
SELECT table, partition,
       concat(ids[table], ':', min(min_block_number), ' ', max(greatest(max_block_number, data_version)), ' ', sum(rows)) AS mark
FROM system.parts
WHERE database = 'finance' AND active AND rows > 0 AND ${caught_up}
  AND table IN ${stores/clickhouse/marked_tables}
  AND (table = 'transactions' OR startsWith(partition, {prefix:String}))
GROUP BY table, partition
