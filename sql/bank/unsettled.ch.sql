-- On the days that differ, references are cut into slices. Only the slices that differ are read in
-- detail, with the items that people have decided on. References that merely share a slice then drop out.
SELECT side, ${bank/item_columns} FROM (${bank/pool})
WHERE ${bank/is_decided} OR day IN {days:Array(Date)} AND ${bank/slice} IN (
    SELECT ${bank/slice} AS slice FROM (${bank/pool})
    WHERE day IN {days:Array(Date)} AND NOT ${bank/is_decided}
    GROUP BY slice HAVING ${bank/fingerprint} != 0
)
QUALIFY ${bank/is_decided} OR ref = '' OR sum(sign * toInt128(sought_minor)) OVER (PARTITION BY ${bank/is_decided}, ref) != 0
