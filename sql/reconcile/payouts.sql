-- name payouts: clickhouse
SELECT ${reconcile/fees/item_id} AS item, day, if(payout = '', reference, payout) AS name, reference, -amount_minor AS paid_minor
FROM (${reconcile/accounts/live_lines}) WHERE kind = 'payout' AND amount_minor != 0 ORDER BY day, id, line_no

-- name arrivals: clickhouse
-- An account's lines that may be a payout's arrival, with those of the payouts' names that each mentions.
SELECT ${reconcile/fees/item_id} AS item, day, amount_minor, upper(trimBoth(reference)) AS ref,
       arrayFilter(word -> word IN {words:Array(String)},
                   arrayPushBack(extractAll(upper(concat(reference, ' ', description)), '[\\w-]+'), ref)) AS mentioned
FROM (${reconcile/matching/month_lines})
WHERE kind != 'fee' AND payout = '' AND (amount_minor IN {amounts:Array(Int64)} OR notEmpty(mentioned))
ORDER BY day, id, line_no
