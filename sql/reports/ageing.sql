-- name parties_and_total: clickhouse reader
-- The total comes from the same pass, since the lines of every year are read for it.
SELECT if(grouping(aged.party) = 1, 'total', 'party') AS level, nullIf(aged.party, 0) AS party,
       if(level = 'total', 'Total', aged.currency) AS currency,
       sum(buckets[1]) AS days_0_30_minor, sum(buckets[2]) AS days_31_60_minor, sum(buckets[3]) AS days_61_90_minor,
       sum(buckets[4]) AS days_91_180_minor, sum(buckets[5]) AS over_180_minor, sum(aged.unapplied_minor) AS unapplied_minor,
       sum(arraySum(buckets) + aged.unapplied_minor) AS total_minor,
       if(level = 'total', NULL, any(aged.oldest_days)) AS oldest_days,
       if(level = 'total' OR currency = {functional:String}, NULL, sum(own_minor)) AS foreign_amount_minor
FROM (${parties/ageing/ageing}) AS aged
GROUP BY GROUPING SETS ((aged.party, aged.currency), ())
ORDER BY level, total_minor DESC, aged.party, aged.currency
