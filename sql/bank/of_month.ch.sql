entity_id = {entity:String} AND period = {period:UInt32} AND bank_id = {bank:String}
