-- The first word, the partition's origin, changes only when it is swapped or emptied.
-- A merge keeps the highest block number, so it changes the mark only when it collapses copies.
-- An entity's partitions start with its id. Those of the replica are everyone's.
WITH (SELECT mapFromArrays(groupArray(name), groupArray(uuid)) FROM system.tables WHERE database = 'finance') AS ids
SELECT table, partition, hostName() AS replica,
       concat(ids[table], ':', min(min_block_number), ' ', max(greatest(max_block_number, data_version)), ' ', sum(rows)) AS mark
FROM system.parts
WHERE database = 'finance' AND active
  AND table IN ('transactions', 'journal_entries', 'daily_balances', 'positions', 'bank_lines', 'bank_items')
  AND (table = 'transactions' OR startsWith(partition, {prefix:String}))
GROUP BY table, partition
