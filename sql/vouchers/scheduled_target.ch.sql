-- What is due so far, less what the months from `since` have booked of it.
SELECT due.1 AS account, due.2 AS cost_center, {functional:String} AS currency, due.3 AS counterparty_id, due.4 AS own, due.4 AS local
FROM (SELECT arrayJoin({so_far:Array(Tuple(String, String, Int64, Int128))}) AS due)
UNION ALL
SELECT account, cost_center, currency, counterparty_id, -amount_minor, credit_lcy_minor - debit_lcy_minor
FROM finance.positions
WHERE entity_id = {entity:String} AND source = {source:String} AND period >= {since:UInt32} AND period < {period:UInt32}
