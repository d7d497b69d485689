-- name positions: clickhouse
(SELECT * FROM finance.positions WHERE entity_id = {entity:String} AND (period, source) IN {sections:Array(Tuple(UInt32, String))})

-- name balances: clickhouse
(SELECT * FROM finance.daily_balances WHERE entity_id = {entity:String} AND (period, source) IN {sections:Array(Tuple(UInt32, String))})

-- name positions_added_up: clickhouse
-- The same, with the year's earlier payments in one row for each position.
(SELECT * FROM finance.positions WHERE entity_id = {entity:String} AND (period, source) IN {others:Array(Tuple(UInt32, String))}
 UNION ALL
 SELECT * FROM finance.year_positions WHERE entity_id = {entity:String} AND period = {added_through:UInt32})
