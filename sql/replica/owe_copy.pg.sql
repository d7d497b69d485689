INSERT INTO replica_copies_owed DEFAULT VALUES
