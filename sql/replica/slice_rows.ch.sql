SELECT tx_id, accounting_date, digest FROM (${replica/confirmed}) WHERE bitAnd(digest, 4095) IN {slices:Array(Int64)}
