-- An item that is not in bank_items was cleared by a fingerprint, and so was a fee that is sought with its line.
SELECT side, day, reference, amount_minor, description, ${bank/item_id} AS item, matched_by
FROM (
    SELECT side, id, line_no, day, amount_minor, reference, description, if(ref = '', 'same day', 'reference') AS matched_by
    FROM (
        SELECT side, ${bank/item_columns}, ref FROM (${bank/pool})
        UNION ALL
        SELECT 'bank', id, toUInt32(line_no + {fee_line:UInt32}), day, -fee_minor, reference, trimBoth(concat('Fee ', description)),
               kind, payout, reference
        FROM (${bank/month_lines}) WHERE fee_minor != 0 AND ${bank/is_folded}
    )
    WHERE (id, line_no) NOT IN (SELECT id, line_no FROM finance.bank_items WHERE ${bank/of_month})
    UNION ALL
    SELECT side, id, line_no, day, amount_minor, reference, description, rule FROM finance.bank_items
    WHERE ${bank/of_month} AND rule != ''
)
WHERE (empty({only:Array(String)}) OR item IN {only:Array(String)}) AND ({rule:String} = '' OR matched_by = {rule:String})
  AND ({wanted:String} = '' OR upper(trimBoth(reference)) = upper(trimBoth({wanted:String})))
ORDER BY day, abs(amount_minor), upper(trimBoth(reference)), side DESC
LIMIT {limit:UInt64}
