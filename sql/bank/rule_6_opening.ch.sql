-- What the ledger still has from before the first statement, when that is exactly what the bank opened with.
SELECT *, if(
    is_before AND countIf(side = 'opening') OVER before > 0 AND sum(sign * toInt128(amount_minor)) OVER before = 0,
    'opening', rule_5) AS rule_6
FROM (
    SELECT *, rule_5 = '' AND (side = 'opening' OR side = 'ledger' AND day < {start:Date}) AS is_before
    FROM (${bank/rule_5_amount})
)
WINDOW before AS (PARTITION BY is_before, if(is_before, '', ref))
