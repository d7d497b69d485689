-- Services of one warehouse share a table's id. So do replicas that copy each other, but those can be behind.
-- Where the roles are in use, a user with none of these reads some rows or none.
SELECT concat(uuid, if(engine LIKE 'Shared%', '', hostName()),
              hasAny(enabledRoles(), ['finance_owner', 'finance_close', 'finance_auditor']))
FROM system.tables WHERE database = 'finance' AND name = 'journal_entries'
