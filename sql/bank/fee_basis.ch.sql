-- Of a sample of the references that have fees, whether the ledger has more of them net than gross.
SELECT countIf(gap_minor + fees_minor = 0) > countIf(gap_minor = 0) AS is_net
FROM (
    SELECT sum(sign * toInt128(amount_minor)) AS gap_minor, sum(toInt128(fee_minor)) AS fees_minor FROM (${bank/pool})
    WHERE day BETWEEN {sampled_day:Date} - {window_days:UInt32} AND {sampled_day:Date} + {window_days:UInt32} AND reference IN (
        SELECT reference FROM (${bank/month_lines})
        WHERE day = {sampled_day:Date} AND fee_minor != 0 AND reference != '' ORDER BY intHash32(line_no), id LIMIT 1000)
    GROUP BY ref
)
