-- name item_id: clickhouse
concat(toString(id), ':', toString(line_no))

-- name of_month: clickhouse
entity_id = {entity:String} AND period = {period:UInt32} AND bank_id = {bank:String}

-- name decision: clickhouse
-- The number of a person's match, -1 for an item that they unmatched, or else 0.
transform(concat(toString(id), ':', toString(line_no)), {items:Array(String)}, {decisions:Array(Int64)}, 0::Int64)

-- name is_free: clickhouse
-- Open, and not kept apart by a person.
${reconcile/fees/of_month} AND rule = '' AND ${reconcile/fees/decision} >= 0

-- name open_fees: clickhouse
SELECT upper(payout) AS payout_key, id, toYYYYMM(day) AS month, any(payout) AS name, sum(toInt128(amount_minor)) AS total_minor,
       min(day) AS first_day, max(day) AS last_day
FROM ${items} WHERE ${reconcile/fees/is_free} AND kind = 'fee' AND ${reconcile/fees/item_id} NOT IN {without:Array(String)}
GROUP BY payout_key, id, month ORDER BY first_day, payout_key, id

-- name fee_counterparts: clickhouse
-- The open items that may stand against fees: lines of fee vouchers, those named after a payout, and those of a total's amount.
SELECT side, id, ${reconcile/fees/item_id} AS item, day, amount_minor, reference, upper(trimBoth(reference)) AS ref, description
FROM ${items}
WHERE ${reconcile/fees/is_free} AND kind != 'fee' AND (
    id IN {fee_vouchers:Array(UUID)} OR ref != '' AND ref IN {payouts:Array(String)}
    OR side = 'ledger' AND toInt128(amount_minor) IN {totals:Array(Int128)})
ORDER BY day, id, line_no

-- name late_fees: clickhouse
-- The ledger's open lines that have the reference and the amount of a fee of an earlier month.
WITH open_in_ledger AS (
    SELECT id, ${reconcile/fees/item_id} AS item, amount_minor, upper(trimBoth(reference)) AS ref FROM ${items}
    WHERE ${reconcile/fees/is_free} AND side = 'ledger'
),
charged AS (
    SELECT upper(trimBoth(reference)) AS ref, -fee_minor AS fee, any(upper(payout)) AS payout_key, argMax(id, day) AS import_id,
           toYYYYMM(max(day)) AS month
    FROM (${reconcile/matching/month_lines})
    WHERE fee IN (SELECT amount_minor FROM open_in_ledger) AND ref != '' GROUP BY ref, fee
),
booked AS (
    SELECT item, amount_minor, ref FROM open_in_ledger WHERE id NOT IN {fee_vouchers:Array(UUID)}
)
SELECT item, amount_minor, payout_key, import_id, month
FROM charged JOIN booked ON booked.ref = charged.ref AND amount_minor = fee
