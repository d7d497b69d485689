entity_id = {entity:String} AND (period, source) IN {sections:Array(Tuple(UInt32, String))}
