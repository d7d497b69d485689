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
-- In each currency, a payment settles the oldest debts of its own reference, and then the party's oldest.
-- A line and its reversal count as neither. Scheduled lines share a reference, so that an accrual's reversal settles it.
-- An imported opening line is as old as its instant.
WITH days AS (
    SELECT counterparty_id AS party, currency, if(source = 'SCHEDULED', ' scheduled', upper(trimBoth(reference))) AS ref,
           if(source = 'OPENING', toDate(event_ts, {timezone:String}), accounting_date) AS day,
           sum(greatest(own, 0)) AS owed, sum(greatest(-own, 0)) AS paid, sum(local) AS booked
    FROM (
        SELECT *, {side:Int8} * toInt128(debit_lcy_minor - credit_lcy_minor) AS local,
               {side:Int8} * toInt128(debit_minor - credit_minor) * (tx_id NOT IN {undone:Array(UUID)}) AS own
        FROM finance.journal_entries FINAL
        WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) <= {period:UInt32} AND account = {account:String}
          AND (source != 'OPENING' OR toYYYYMM(accounting_date) = {first_period:UInt32}) AND ${parties/ageing/as_proved}
          AND NOT (toYYYYMM(accounting_date) = {period:UInt32} AND has({leave_out:Array(String)}, source))
    )
    GROUP BY party, currency, ref, day
), by_reference AS (
    SELECT party, currency, ref, day, booked, owed - paid AS balance,
           if(ref = '', owed, least(owed, greatest(
               sum(owed) OVER (PARTITION BY party, currency, ref ORDER BY day)
               - sum(paid) OVER (PARTITION BY party, currency, ref), 0))) AS left_over
    FROM days
), by_party AS (
    -- The newest debts make up the balance.
    SELECT party, currency, booked, balance, {end:Date} - day AS age, least(left_over, greatest(
        sum(balance) OVER (PARTITION BY party, currency) + left_over
        - sum(left_over) OVER (PARTITION BY party, currency ORDER BY day DESC, ref ROWS UNBOUNDED PRECEDING), 0)) AS unpaid
    FROM by_reference
)
SELECT party, currency, sum(booked) AS booked_minor, sum(balance) AS own_minor,
       maxIf(age, unpaid > 0) AS oldest_days,
       sumResample(1, 6, 1)(unpaid, arrayCount(start -> start <= age, {starts:Array(Int32)})) AS buckets
FROM by_party
GROUP BY party, currency
HAVING booked_minor != 0 OR sum(unpaid) != 0
ORDER BY booked_minor DESC, party, currency
