-- A person's match holds when all its items are here and still agree. An unmatched item, whose
-- decision is negative, is kept from every rule, and a voucher of fees is kept for the fees.
SELECT *, multiIf(
    decision > 0 AND sum(sign * toInt128(amount_minor)) OVER chosen = 0
        AND count() OVER chosen = countEqual({decisions:Array(Int64)}, decision), 'person',
    decision < 0 OR id IN {fee_vouchers:Array(UUID)}, 'held',
    '') AS rule_1
FROM (
    SELECT *, upper(trimBoth(reference)) AS ref, if(side = 'ledger', 1, -1) AS sign, ${bank/decision} AS decision
    FROM (${unsettled})
)
WINDOW chosen AS (PARTITION BY decision, if(decision > 0, 0, line_no), if(decision > 0, '', toString(id)))
