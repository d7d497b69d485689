-- name results: clickhouse
-- Of one or more years without their closing vouchers: the last year's result, and what is owed to
-- retained earnings. Debits are positive.
SELECT sumIf(debit_lcy_minor - credit_lcy_minor, is_this_years) AS result_minor,
       sumIf(debit_lcy_minor - credit_lcy_minor, NOT is_this_years) AS earlier_minor
FROM (
    SELECT *, period >= {year_start:UInt32} AND account IN {income_and_expense:Array(String)} AS is_this_years
    FROM ${balances}
    WHERE source NOT IN {closing_sources:Array(String)} AND account IN {emptied:Array(String)}
)
