-- Lines with the same reference and amount pair off, oldest first.
SELECT *, if(
    rule_3 = '' AND ref != '' AND row_number() OVER (PARTITION BY rule_3, ref, amount_minor, sign ORDER BY day, id, line_no)
        <= least(countIf(sign > 0) OVER alike, countIf(sign < 0) OVER alike),
    'reference', rule_3) AS rule_4
FROM (${bank/rule_3_reference_total})
WINDOW alike AS (PARTITION BY rule_3, ref, amount_minor)
