-- A fee is an item of its own while its line is unsettled, or the ledger has an unsettled line that may be it.
-- The others make one item for each import and payout, unless they were cleared with their references.
INSERT INTO ${into} (side, ${bank/item_columns})
SELECT 'bank', id, if(own > 0, own + {fee_line:UInt32}, min(first_line) OVER (PARTITION BY id, payout) + 2 * {fee_line:UInt32}),
       last_day, -total_minor, if(own > 0, own_reference, payout),
       multiIf(own > 0, trimBoth(concat('Fee ', own_description)), fees = 1, '1 fee', concat(toString(fees), ' fees')), 'fee', payout
FROM (
    SELECT id, payout, own, min(line_no) AS first_line, max(day) AS last_day, count() AS fees,
           accurateCast(sum(toInt128(fee_minor)), 'Int64') AS total_minor,
           anyIf(reference, own > 0) AS own_reference, anyIf(description, own > 0) AS own_description
    FROM (
        SELECT *, if(
            line_no IN (SELECT line_no FROM ${into} WHERE side = 'bank') AND (id, line_no) IN (SELECT id, line_no FROM ${into})
            OR ${bank/is_decided}
            OR NOT ${bank/is_folded} AND (
                -fee_minor IN (SELECT amount_minor FROM ${into} WHERE side = 'ledger' AND id NOT IN {fee_vouchers:Array(UUID)})
                OR amount_minor = 0 AND reference != ''),
            line_no, 0) AS own
        FROM (${bank/month_lines}) WHERE fee_minor != 0
    )
    WHERE own > 0 OR NOT ${bank/is_folded}
    GROUP BY id, payout, own
)
QUALIFY total_minor != 0
