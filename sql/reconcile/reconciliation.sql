-- name open_items: clickhouse
SELECT side, day, reference, amount_minor, description, kind, ${reconcile/fees/item_id} AS item
FROM finance.bank_items
WHERE ${reconcile/fees/of_month} AND rule = '' AND (empty({only:Array(String)}) OR item IN {only:Array(String)})
ORDER BY day, side, id, line_no
LIMIT {limit:UInt64}

-- name matched_items: clickhouse
-- An item that is not in bank_items was cleared by a fingerprint, and so was a fee that is sought with its line.
WITH lines_and_fees AS (
    SELECT side, ${reconcile/matching/item_columns}, ref FROM (${reconcile/matching/pool})
    UNION ALL
    SELECT 'bank', id, toUInt32(line_no + {fee_line:UInt32}), day, -fee_minor, reference, trimBoth(concat('Fee ', description)),
           kind, payout, reference
    FROM (${reconcile/matching/month_lines}) WHERE fee_minor != 0 AND ${reconcile/matching/is_folded}
),
matched AS (
    SELECT side, id, line_no, day, amount_minor, reference, description, if(ref = '', 'same day', 'reference') AS matched_by
    FROM lines_and_fees
    WHERE (id, line_no) NOT IN (SELECT id, line_no FROM finance.bank_items WHERE ${reconcile/fees/of_month})
    UNION ALL
    SELECT side, id, line_no, day, amount_minor, reference, description, rule FROM finance.bank_items
    WHERE ${reconcile/fees/of_month} AND rule != ''
)
SELECT side, day, reference, amount_minor, description, ${reconcile/fees/item_id} AS item, matched_by
FROM matched
WHERE (empty({only:Array(String)}) OR item IN {only:Array(String)}) AND ({rule:String} = '' OR matched_by = {rule:String})
  AND ({wanted:String} = '' OR upper(trimBoth(reference)) = upper(trimBoth({wanted:String})))
ORDER BY day, abs(amount_minor), upper(trimBoth(reference)), side DESC
LIMIT {limit:UInt64}

-- name open_totals: clickhouse
SELECT side, count() AS items, sum(toInt128(amount_minor)) AS total_minor,
       countIf(${reconcile/fees/item_id} NOT IN {explained:Array(String)}) AS unexplained,
       countIf(kind = 'fee' OR id IN {fee_vouchers:Array(UUID)}) AS fees
FROM finance.bank_items WHERE ${reconcile/fees/of_month} AND rule = '' GROUP BY side
