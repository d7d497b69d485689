SELECT side, count() AS items, sum(toInt128(amount_minor)) AS total_minor,
       countIf(${bank/item_id} NOT IN {explained:Array(String)}) AS unexplained
FROM finance.bank_items WHERE ${bank/of_month} AND rule = '' GROUP BY side
