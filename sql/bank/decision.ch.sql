transform(${bank/item_id}, {items:Array(String)}, {decisions:Array(Int64)}, 0::Int64)
