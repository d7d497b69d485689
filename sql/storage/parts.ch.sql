-- The first word, the partition's origin, changes only when it is swapped or emptied.
-- A merge keeps the highest block number, so it changes the mark only when it collapses copies.
SELECT table, partition, hostName() AS replica,
       concat(any(tables.uuid), ':', min(min_block_number), ' ', max(greatest(max_block_number, data_version)), ' ',
              sum(rows)) AS mark
FROM system.parts
INNER JOIN (SELECT name, uuid FROM system.tables WHERE database = 'finance') AS tables ON tables.name = table
WHERE database = 'finance' AND active
  AND table IN ('transactions', 'journal_entries', 'daily_balances', 'positions', 'bank_lines', 'bank_items')
GROUP BY table, partition
