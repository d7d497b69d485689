SELECT intDiv(recorded_us, 60000000) AS minute, count() AS row_count, sum(recorded_us % 60000000) AS us_sum
FROM (${restore/replicated}) GROUP BY minute
