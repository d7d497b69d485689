-- name foreign_days: clickhouse
SELECT currency, accounting_date AS day, min(lowest_rate) AS lowest, max(highest_rate) AS highest
FROM ${balances}
WHERE period >= {since:UInt32} AND currency != {functional:String} AND source IN {entered_sources:Array(String)}
  AND (debit_minor != 0 OR credit_minor != 0)
GROUP BY currency, day ORDER BY day, currency

-- name comparable_rates: postgres
SELECT currency, day, c.*
FROM unnest(%(currencies)s::text[], %(days)s::date[]) AS wanted (currency, day), comparable_rate(currency, %(quote)s, day) AS c

-- name rate_doubts: postgres
SELECT DISTINCT doubt
FROM unnest(%(currencies)s::text[], %(days)s::date[]) AS used (currency, day), rate_doubts(currency, %(quote)s, day) AS doubt
ORDER BY doubt

-- name lines_off_rate: clickhouse
SELECT DISTINCT tx_id, accounting_date AS date, currency, debit_minor + credit_minor AS amount_minor,
       debit_lcy_minor + credit_lcy_minor AS booked_lcy_minor
FROM finance.journal_entries
WHERE entity_id = {entity:String} AND accounting_date = {day:Date} AND source IN {entered_sources:Array(String)}
  AND currency = {currency:String} AND amount_minor != 0
  AND ((booked_lcy_minor + 1) / amount_minor < {lowest:Float64} OR (booked_lcy_minor - 1) / amount_minor > {highest:Float64})
LIMIT 10
