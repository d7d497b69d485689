-- The open items that may stand against fees: lines of fee vouchers, those named after a payout, and those of a total's amount.
SELECT side, id, ${bank/item_id} AS item, day, amount_minor, reference, upper(trimBoth(reference)) AS ref, description
FROM ${items}
WHERE ${bank/is_free} AND kind != 'fee' AND (
    id IN {fee_vouchers:Array(UUID)} OR ref != '' AND ref IN {payouts:Array(String)}
    OR side = 'ledger' AND toInt128(amount_minor) IN {totals:Array(Int128)})
ORDER BY day, id, line_no
