SELECT side, day, reference, amount_minor, description, kind, ${bank/item_id} AS item
FROM finance.bank_items
WHERE ${bank/of_month} AND rule = '' AND (empty({only:Array(String)}) OR item IN {only:Array(String)})
ORDER BY day, side, id, line_no
LIMIT {limit:UInt64}
