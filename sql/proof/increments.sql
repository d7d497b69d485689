-- name new_lines: clickhouse
${proof/digests/every_copy}
  AND toUnixTimestamp64Micro(posted_at) >= {since_us:Int64} AND ${proof/census/in_new_parts}

-- name lines_of_days: clickhouse
${all_lines} AND accounting_date IN {days:Array(Date)}

-- name keep_other_days: clickhouse
INSERT INTO ${into} SELECT * FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = {source:String}
  AND accounting_date NOT IN {days:Array(Date)}

-- name sum_positions: clickhouse
INSERT INTO ${into}
SELECT entity_id, period, source, account, cost_center, currency, counterparty_id,
       sum(amount_minor), sum(debit_lcy_minor), sum(credit_lcy_minor)
FROM finance.positions
WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = {source:String}
GROUP BY entity_id, period, source, account, currency, cost_center, counterparty_id
