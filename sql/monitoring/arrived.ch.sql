SELECT tx_id, max(toUnixTimestamp64Micro(recorded_at)) AS recorded_us
FROM finance.transactions
WHERE tx_id IN {ids:Array(UUID)} AND toYYYYMM(accounting_date) IN {periods:Array(UInt32)}
GROUP BY tx_id
SETTINGS max_execution_time = 5
