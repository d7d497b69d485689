-- name foreign: clickhouse reader
-- `first_periods` and `currencies` are those of `entities`, in their order.
WITH indexOf({entities:Array(String)}, entity_id) AS place, {first_periods:Array(UInt32)}[place] AS first_period
SELECT entity_id, period, source = 'OPENING' AS is_opening, account, counterparty_id AS party, currency,
       sum(amount_minor) AS minor, sum(debit_lcy_minor) - sum(credit_lcy_minor) AS lcy_minor
FROM finance.positions
WHERE entity_id IN {entities:Array(String)} AND period <= {period:UInt32} AND account IN {accounts:Array(String)}
  AND counterparty_id IN {parties:Array(Int64)} AND currency != {currencies:Array(String)}[place]
  AND (source IN {movement_sources:Array(String)} OR is_opening AND period = first_period)
GROUP BY entity_id, period, is_opening, account, party, currency
