-- name saved: postgres
SELECT period, made_from, mark FROM year_positions WHERE entity_id = %(entity)s

-- name save: postgres
INSERT INTO year_positions VALUES (%(entity)s, %(period)s, %(made_from)s, %(mark)s)
ON CONFLICT (entity_id) DO UPDATE SET period = excluded.period, made_from = excluded.made_from, mark = excluded.mark

-- name add_up: clickhouse
INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {source:String}, account, cost_center, currency, counterparty_id,
       sum(amount_minor), sum(debit_lcy_minor), sum(credit_lcy_minor)
FROM ${positions}
WHERE ${proof/slices/in_slice}
GROUP BY account, currency, cost_center, counterparty_id

-- name weighted: clickhouse
-- A row's amounts, weighted by a salted hash of its position, modulo 2^64. Sums of these tell whether two sets of rows
-- give the same balances, without grouping by party.
(cityHash64({salt:Int64}, cityHash64(cost_center), cityHash64(currency), counterparty_id) AS weight) * toUInt64(amount_minor)
  + intHash64(weight) * toUInt64(toUInt64(debit_lcy_minor) - toUInt64(credit_lcy_minor))

-- name unequal_accounts: clickhouse
SELECT account
FROM (
    SELECT account, sum(${proof/year_positions/weighted}) AS total FROM ${positions} GROUP BY account
    UNION ALL
    SELECT account, sum(${proof/year_positions/weighted}) FROM finance.year_positions
    WHERE entity_id = {entity:String} AND period = {period:UInt32} GROUP BY account
)
GROUP BY account
HAVING count() != 2 OR min(total) != max(total)
