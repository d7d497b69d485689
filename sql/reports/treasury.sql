-- name loans: clickhouse
-- Actual days over 365, discounted to each loan's first flow. Far from the usual rates the search for
-- the root needs another start.
WITH arraySort(groupArray((day, amount))) AS dated,
     arrayMap(flow -> flow.1, dated) AS days,
     arrayMap(flow -> flow.2, dated) AS amounts
SELECT loan, currency, toString(min(day)) AS first_day, sum(row_count) AS flows,
       financialNetPresentValueExtended({rate:Float64}, amounts, days) AS npv,
       arrayFirstOrNull(found -> isFinite(found), [
           financialInternalRateOfReturnExtended(amounts, days, 0.1),
           financialInternalRateOfReturnExtended(amounts, days, -0.7),
           financialInternalRateOfReturnExtended(amounts, days, 5.0)]) AS irr
FROM (
    SELECT loan, currency, day, sum(flow) AS amount, count() AS row_count
    FROM file({file:String}, 'CSV', 'loan String, day Date32, currency String, flow Float64')
    GROUP BY loan, currency, day
)
GROUP BY loan, currency ORDER BY loan
SETTINGS input_format_csv_detect_header = 0

-- name risk: clickhouse
-- The value at risk is a return that was observed: a loss is negative.
SELECT portfolio, count() AS days, quantileExact({tail:Float64})(own) AS var, stddevSampStable(own) AS volatility,
       corrStableIf(own, benchmark, isFinite(benchmark)) AS correlation
FROM file({file:String}, 'CSV', 'portfolio String, day Date32, own Float64, benchmark Float64')
GROUP BY portfolio ORDER BY portfolio
SETTINGS input_format_csv_detect_header = 0
