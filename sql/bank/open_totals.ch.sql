SELECT side, count() AS items, sum(toInt128(amount_minor)) AS total_minor,
       countIf(${bank/item_id} NOT IN {explained:Array(String)}) AS unexplained,
       countIf(kind = 'fee' OR id IN {fee_vouchers:Array(UUID)}) AS fees
FROM finance.bank_items WHERE ${bank/of_month} AND rule = '' GROUP BY side
