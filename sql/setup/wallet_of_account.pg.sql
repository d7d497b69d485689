SELECT wallets.party FROM wallets JOIN entities USING (entity_id) WHERE chart = %(chart)s AND account = %(account)s LIMIT 1
