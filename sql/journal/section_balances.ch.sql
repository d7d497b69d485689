SELECT * FROM ${table}
WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = {source:String}
