-- A reference's lines, however many on each side, up to the last day on which they come to nothing.
SELECT *, if(
    rule_2 = '' AND ref != '' AND countIf(running_minor = 0) OVER (PARTITION BY rule_2, ref ORDER BY day DESC) > 0,
    'reference', rule_2) AS rule_3
FROM (
    SELECT *, sum(sign * toInt128(amount_minor)) OVER (PARTITION BY rule_2, ref ORDER BY day) AS running_minor
    FROM (${bank/rule_2_same_day})
)
