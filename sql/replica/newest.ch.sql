SELECT toYYYYMM(accounting_date) AS period, max(toUnixTimestamp64Micro(recorded_at)) AS newest_us
FROM finance.transactions
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) >= {first:UInt32}
GROUP BY period
