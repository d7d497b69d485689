-- The value at risk is a return that was observed: a loss is negative.
SELECT portfolio, count() AS days, quantileExact({tail:Float64})(own) AS var, stddevSampStable(own) AS volatility,
       corrStableIf(own, benchmark, isFinite(benchmark)) AS correlation
FROM file({file:String}, 'CSV', 'portfolio String, day Date32, own Float64, benchmark Float64')
GROUP BY portfolio ORDER BY portfolio
SETTINGS input_format_csv_detect_header = 0
