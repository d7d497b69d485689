-- name positions: clickhouse
(SELECT * FROM finance.positions WHERE entity_id = {entity:String} AND (period, source) IN {sections:Array(Tuple(UInt32, String))})

-- name balances: clickhouse
(SELECT * FROM finance.daily_balances WHERE entity_id = {entity:String} AND (period, source) IN {sections:Array(Tuple(UInt32, String))})
