entity_id = {entity:String} AND period BETWEEN {year_start:UInt32} AND {period:UInt32}
