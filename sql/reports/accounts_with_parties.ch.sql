SELECT account, count() AS positions FROM finance.positions
WHERE entity_id = {entity:String} AND period BETWEEN {base:UInt32} AND {period:UInt32} AND counterparty_id != 0
GROUP BY account
