-- name named_in_vouchers: clickhouse reader
SELECT if(source = 'OPENING', {eve:UInt32}, toYYYYMM(accounting_date)) AS period, accounting_date AS day, account,
       cost_center AS centre, counterparty_id AS party, sum(toInt128(debit_lcy_minor - credit_lcy_minor)) AS minor
FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) BETWEEN {first_period:UInt32} AND {period:UInt32}
  AND source != 'OPERATION' AND counterparty_id IN {parties:Array(Int64)}
  AND (source IN {movement_sources:Array(String)} OR source = 'OPENING' AND toYYYYMM(accounting_date) = {first_period:UInt32})
GROUP BY period, day, account, centre, party
HAVING minor != 0

-- name balances: clickhouse
SELECT *, toInt64(0) AS named FROM finance.daily_balances

-- name lines: clickhouse
SELECT *, toYYYYMM(accounting_date) AS period, tx_id AS voucher_id,
       if(counterparty_id IN {parties:Array(Int64)}, counterparty_id, 0) AS named
FROM finance.journal_entries FINAL

-- name alike_vouchers: clickhouse reader
-- The vouchers that move cash. Those with the same accounts on the same sides are added up, wherever the rule has
-- no choice to make and so gives their sum the sum of their flows. Any other has a row of its own.
WITH by_side AS (
    SELECT period, voucher_id, account, if(account IN {cash:Array(String)}, 0, named) AS party, is_debit,
           account NOT IN {cash:Array(String)} OR debit_minor != 0 OR credit_minor != 0 AS has_own_amount,
           sum(toInt128(if(is_debit, debit_lcy_minor, credit_lcy_minor))) AS minor
    FROM (
        ${rows}
        WHERE entity_id = {entity:String} AND period BETWEEN {first_period:UInt32} AND {period:UInt32}
          AND source != 'OPERATION' AND source IN {movement_sources:Array(String)}
          AND account NOT IN {memo:Array(String)} AND voucher_id NOT IN {restatements:Array(UUID)}
    )
    ARRAY JOIN [true, false] AS is_debit
    WHERE if(is_debit, debit_lcy_minor, credit_lcy_minor) != 0
    GROUP BY period, voucher_id, account, party, is_debit, has_own_amount
), vouchers AS (
    SELECT period, voucher_id, arraySort(groupArray((toString(account), party, is_debit, has_own_amount, minor))) AS items,
           countIf(is_debit AND is_money) AS received, countIf(NOT is_debit AND is_money) AS paid,
           countIf(is_debit AND NOT is_money) AS debits, countIf(NOT is_debit AND NOT is_money) AS credits,
           (debits = 0 OR credits = 0 OR paid = 0 AND credits = 1 OR received = 0 AND debits = 1) AND min(has_own_amount)
           AND (debits + credits <= 2 OR NOT max(account IN {exchange:Array(String)})) AS leaves_no_choice
    FROM (SELECT *, account IN {cash:Array(String)} AND has_own_amount AS is_money FROM by_side)
    GROUP BY period, voucher_id
    HAVING max(account IN {cash:Array(String)})
)
SELECT period, voucher_id IN {reversals:Array(UUID)} AS is_reversal,
       arrayMap(item -> (item.1, item.2, item.3, item.4), items) AS sides, sumForEach(arrayMap(item -> item.5, items)) AS amounts
FROM vouchers
GROUP BY period, is_reversal, sides, if(leaves_no_choice, toUUID('00000000-0000-0000-0000-000000000000'), voucher_id)
