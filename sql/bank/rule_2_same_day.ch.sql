-- A reference that comes to nothing on a day. Failing that, identical lines of the two sides pair off.
SELECT *, multiIf(
    rule_1 != '', rule_1,
    ref != '' AND sum(sign * toInt128(amount_minor)) OVER (PARTITION BY rule_1, ref, day) = 0, 'reference',
    row_number() OVER (PARTITION BY rule_1, ref, day, amount_minor, sign ORDER BY id, line_no)
        <= least(countIf(sign > 0) OVER alike, countIf(sign < 0) OVER alike), if(ref = '', 'same day', 'reference'),
    '') AS rule_2
FROM (${bank/rule_1_person})
WINDOW alike AS (PARTITION BY rule_1, ref, day, amount_minor)
