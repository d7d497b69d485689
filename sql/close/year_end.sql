-- name in_slice: clickhouse
({slices:UInt32} = 1 OR intHash32(counterparty_id) % {slices:UInt32} = {slice:UInt32})

-- name in_year: clickhouse
entity_id = {entity:String} AND period BETWEEN {year_start:UInt32} AND {period:UInt32}

-- name results: clickhouse
-- Over the years from `base` on, without their closing vouchers: the last year's result, and what
-- is owed to retained earnings. Debits are positive.
SELECT sumIf(debit_lcy_minor - credit_lcy_minor, is_this_years) AS result_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, NOT is_this_years) AS earlier_minor
FROM (
    SELECT *, period >= {year_start:UInt32} AND account IN {income_and_expense:Array(String)} AS is_this_years
    FROM finance.daily_balances
    WHERE entity_id = {entity:String} AND period BETWEEN {base:UInt32} AND {period:UInt32}
      AND source != 'CLOSING' AND (source != 'OPENING' OR period = {base:UInt32})
      AND account IN {emptied:Array(String)}
)

-- name positions_not_zero: clickhouse
SELECT account, cost_center, currency, counterparty_id AS party,
       sum(amount_minor) AS balance_minor, sum(debit_lcy_minor - credit_lcy_minor) AS balance_lcy_minor
FROM finance.positions
WHERE ${close/year_end/in_year} AND account IN {accounts:Array(String)}
  AND (source != 'CLOSING' OR {through:String} = 'CLOSING')
GROUP BY account, currency, cost_center, counterparty_id
HAVING balance_minor != 0 OR balance_lcy_minor != 0
ORDER BY account LIMIT 50

-- name closing_target: clickhouse
SELECT account, cost_center, currency, counterparty_id,
       -amount_minor AS own, credit_lcy_minor - debit_lcy_minor AS local
FROM finance.positions
WHERE ${close/year_end/in_year} AND source != 'CLOSING' AND account IN {emptied:Array(String)}
UNION ALL
SELECT transfer.1, '', {functional:String}, toInt64(0), transfer.2, transfer.2
FROM (SELECT arrayJoin({transfers:Array(Tuple(String, Int128))}) AS transfer)

-- name 5_result_accounts: clickhouse
SELECT account, sum(debit_lcy_minor - credit_lcy_minor) AS balance_lcy_minor
FROM finance.daily_balances
WHERE ${close/year_end/in_year} AND account IN {accounts:Array(String)}
GROUP BY account HAVING balance_lcy_minor != 0

-- name opening_gap: clickhouse
-- The accounts whose opening differs from their closing. Each position is weighted by a salted hash of
-- its dimensions, modulo 2^64, so that they are found without grouping by party.
SELECT account, count() AS positions
FROM (
    SELECT account, period,
           cityHash64({salt:Int64}, cityHash64(cost_center), cityHash64(currency), counterparty_id) AS weight,
           weight * toUInt64(amount_minor)
             + intHash64(weight) * toUInt64(toUInt64(debit_lcy_minor) - toUInt64(credit_lcy_minor)) AS weighted
    FROM finance.positions
    WHERE entity_id = {entity:String}
      AND (period BETWEEN {year_start:UInt32} AND {period:UInt32} OR period = {booked_period:UInt32} AND source = 'OPENING')
)
GROUP BY account
HAVING sumIf(weighted, period <= {period:UInt32}) != sumIf(weighted, period > {period:UInt32})

-- name opening_target: clickhouse
SELECT account, cost_center, currency, counterparty_id, amount_minor AS own, debit_lcy_minor - credit_lcy_minor AS local
FROM finance.positions
WHERE ${close/year_end/in_year} AND account IN {carried:Array(String)} AND ${close/year_end/in_slice}
