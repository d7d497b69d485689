SELECT DISTINCT currency FROM accounts_in_use WHERE entity_id = %(entity)s AND account = %(account)s
