-- On the days that differ, references are cut into slices. Only the slices that differ are read in
-- detail, with the items that people have decided on.
SELECT *, transform(${bank/item_id}, {items:Array(String)}, {decisions:Array(Int64)}, 0::Int64) AS decision
FROM (${bank/pool})
WHERE ${bank/is_decided} OR day IN {days:Array(Date)} AND ${bank/slice} IN (
    SELECT ${bank/slice} AS slice FROM (${bank/pool})
    WHERE day IN {days:Array(Date)} AND NOT ${bank/is_decided}
    GROUP BY slice HAVING ${bank/fingerprint} != 0
)
