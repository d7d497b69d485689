-- The ledger's open lines that have the reference and the amount of a fee of an earlier month.
SELECT item, amount_minor, payout_key, import_id, month
FROM (
    SELECT upper(trimBoth(reference)) AS ref, -fee_minor AS fee, any(upper(payout)) AS payout_key, argMax(id, day) AS import_id,
           toYYYYMM(max(day)) AS month
    FROM (${bank/month_lines})
    WHERE fee IN (SELECT amount_minor FROM ${items} WHERE ${bank/is_free} AND side = 'ledger') AND ref != '' GROUP BY ref, fee
) AS fees
JOIN (
    SELECT ${bank/item_id} AS item, amount_minor, upper(trimBoth(reference)) AS ref FROM ${items}
    WHERE ${bank/is_free} AND side = 'ledger' AND id NOT IN {fee_vouchers:Array(UUID)}
) AS booked ON booked.ref = fees.ref AND amount_minor = fee
