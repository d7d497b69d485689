-- On the days that differ, references are cut into slices. Only the slices that differ are read in
-- detail, with the items that people have decided on. References that merely share a slice then drop out.
SELECT *, transform(${bank/item_id}, {items:Array(String)}, {decisions:Array(Int64)}, 0::Int64) AS decision
FROM (${bank/pool})
WHERE ${bank/is_decided} OR day IN {days:Array(Date)} AND ${bank/slice} IN (
    SELECT ${bank/slice} AS slice FROM (${bank/pool})
    WHERE day IN {days:Array(Date)} AND NOT ${bank/is_decided}
    GROUP BY slice HAVING ${bank/fingerprint} != 0
)
QUALIFY decision != 0 OR ref = '' OR sum(sign * toInt128(amount_minor)) OVER (PARTITION BY decision != 0, ref) != 0
