-- An item that is not in bank_items was cleared by a fingerprint.
SELECT side, day, reference, amount_minor, description, ${bank/item_id} AS item,
       multiIf(is_listed, rule, ref = '', 'same day', 'reference') AS matched_by
FROM (${bank/pool}) AS pool
LEFT JOIN (SELECT id, line_no, rule, true AS is_listed FROM finance.bank_items WHERE ${bank/of_month}) AS listed
    USING (id, line_no)
WHERE matched_by != '' AND (empty({only:Array(String)}) OR item IN {only:Array(String)})
  AND ({rule:String} = '' OR matched_by = {rule:String}) AND ({wanted:String} = '' OR ref = upper(trimBoth({wanted:String})))
ORDER BY day, abs(amount_minor), ref, side DESC
LIMIT {limit:UInt64}
