-- Services of one warehouse share a table's id. So do replicas that copy each other, but those can be behind.
SELECT concat(uuid, if(engine LIKE 'Shared%', '', hostName())) FROM system.tables
WHERE database = 'finance' AND name = 'journal_entries'
