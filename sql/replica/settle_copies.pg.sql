DELETE FROM replica_copies_owed WHERE owed_since = ANY (%(made)s)
