entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
AND ({horizon_us:Int64} = 0 OR toUnixTimestamp64Micro(posted_at) < {horizon_us:Int64})
