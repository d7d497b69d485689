-- name undone: postgres
-- The payments and vouchers on an account that cancel out by a day: a chain of reversals pairs off from its end.
WITH RECURSIVE reversals AS (
    SELECT tx_id, reverses FROM journal_vouchers v
    WHERE entity_id = %(entity)s AND status = 'POSTED' AND reverses IS NOT NULL AND accounting_date <= %(end)s
      AND EXISTS (SELECT FROM voucher_lines l WHERE l.tx_id = v.tx_id AND account = %(account)s)
    UNION ALL
    SELECT tx_id, reverses_tx_id FROM transactions
    WHERE reverses_tx_id IS NOT NULL AND status <> 'REJECTED' AND status || entity_id = 'CONFIRMED' || %(entity)s
      AND accounting_date <= %(end)s AND %(account)s IN (debit_account::text, credit_account::text)
), chains AS (
    SELECT tx_id, reverses, true AS is_pair FROM reversals r
    WHERE NOT EXISTS (SELECT FROM reversals again WHERE again.reverses = r.tx_id)
    UNION ALL
    SELECT r.tx_id, r.reverses, NOT is_pair FROM chains JOIN reversals r ON r.tx_id = chains.reverses
)
SELECT unnest(ARRAY[tx_id, reverses]) AS id FROM chains WHERE is_pair

-- name as_proved: clickhouse
-- An open month's payments are read as far as they were proved.
(source != 'OPERATION' OR empty({open_periods:Array(UInt32)}) OR toUnixTimestamp64Micro(posted_at) < transform(
    toYYYYMM(accounting_date), {open_periods:Array(UInt32)}, {horizons_us:Array(Int64)}, 9223372036854775807::Int64))

-- name ageing: clickhouse reader
-- In each currency, a payment settles the oldest debts of its own reference, and then the party's oldest: so the
-- newest debts make up a balance. A line and its reversal count as neither. Scheduled lines share a reference, so that
-- an accrual's reversal settles it. An imported opening line is as old as its instant.
WITH lines AS (
    SELECT counterparty_id AS party, currency, if(source = 'SCHEDULED', ' scheduled', upper(trimBoth(reference))) AS ref,
           {end:Date} - if(source = 'OPENING', toDate(event_ts, {timezone:String}), accounting_date) AS age,
           toInt128({side:Int8} * (debit_lcy_minor - credit_lcy_minor)) AS local,
           toInt128({side:Int8} * (debit_minor - credit_minor) * (empty({undone:Array(UUID)}) OR tx_id NOT IN {undone:Array(UUID)})) AS own
    FROM finance.journal_entries FINAL
    WHERE account = {account:String} AND entity_id = {entity:String} AND toYYYYMM(accounting_date) <= {period:UInt32}
      AND (source != 'OPENING' OR toYYYYMM(accounting_date) = {first_period:UInt32}) AND ${parties/ageing/as_proved}
      AND NOT (toYYYYMM(accounting_date) = {period:UInt32} AND has({leave_out:Array(String)}, source))
), by_reference AS (
    -- Debts are listed, which is far faster than adding them up by age. To bound a list, lines without a
    -- reference are taken in batches, and a long list is added up after all.
    SELECT party, currency, sum(local) AS booked, sum(own) AS balance,
           groupArrayIf(age, own > 0) AS each_age, groupArrayIf(own, own > 0) AS each_debt,
           if(ref = '' AND length(each_age) < 1000, (each_age, each_debt),
              arrayReduce('sumMap', [each_age], [each_debt])) AS debts,
           debts.1 AS ages,
           if(ref = '', debts.2, arrayMap((debt, so_far) -> least(debt, greatest(balance + debt - so_far, 0)),
                                          debts.2, arrayCumSum(debts.2))) AS left_over
    FROM lines
    GROUP BY party, currency, ref, if(ref = '', intDiv(rowNumberInAllBlocks(), 8000000), 0)
), open_items AS (
    -- Each party's unpaid debts, from the newest: the age, and what is left to pay.
    SELECT party, currency, sum(booked) AS booked_minor, sum(balance) AS own_minor, groupArrayArray(ages) AS every_age,
           arraySort((debt, age) -> age, groupArrayArray(left_over), every_age) AS debts,
           arrayMap((debt, so_far) -> least(debt, own_minor + debt - so_far), debts, arrayCumSum(debts)) AS to_pay,
           arrayFilter((age, debt) -> debt > 0, arraySort(every_age), to_pay) AS unpaid_ages,
           arrayFilter(debt -> debt > 0, to_pay) AS unpaid
    FROM by_reference
    GROUP BY party, currency
    HAVING booked_minor != 0 OR own_minor > 0
), by_age AS (
    SELECT party, currency, booked_minor, own_minor, unpaid_ages[-1] AS oldest,
           arrayReduce('sumResample(1, 6, 1)', unpaid,
                       arrayMap(age -> arrayCount(start -> start <= age, {starts:Array(Int32)}), unpaid_ages)) AS own_buckets,
           arraySum(own_buckets) AS owed, owed > 0 AND booked_minor > 0 AS is_debt,
           -- A revaluation is no new debt: it is shared among the buckets, which then add up to the ledger.
           if(is_debt, booked_minor, 0) AS shared,
           arrayMap(own -> toInt128(intDiv(2 * toInt256(own) * shared + owed, 2 * greatest(owed, 1))),
                    arrayCumSum(own_buckets)) AS so_far
    FROM open_items
)
SELECT party, currency, own_minor, arrayPopFront(arrayDifference(arrayPushFront(so_far, 0))) AS buckets,
       booked_minor - shared AS unapplied_minor, if(is_debt, oldest, NULL) AS oldest_days
FROM by_age
