-- A person's match holds when all its items are here and still agree. An unmatched item, whose
-- decision is negative, is kept from every rule.
SELECT *, multiIf(
    decision < 0, 'held',
    decision > 0 AND sum(sign * toInt128(amount_minor)) OVER chosen = 0
        AND count() OVER chosen = countEqual({decisions:Array(Int64)}, decision), 'person',
    '') AS rule_1
FROM (${bank/unsettled})
WINDOW chosen AS (PARTITION BY decision, if(decision > 0, 0, line_no), if(decision > 0, '', toString(id)))
