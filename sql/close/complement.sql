-- name complement: clickhouse
-- A generated voucher is its target minus what is already posted. A large one is taken a slice of the
-- parties at a time, and only for the accounts in `only`, where that is not empty.
SELECT account, cost_center, currency, counterparty_id, sum(own) AS amount_minor, sum(local) AS amount_lcy_minor
FROM (
    SELECT account, cost_center, currency, counterparty_id, own, local FROM (${target})
    UNION ALL
    SELECT account, cost_center, currency, counterparty_id, -p.amount_minor, credit_lcy_minor - debit_lcy_minor
    FROM finance.positions AS p
    WHERE entity_id = {entity:String} AND period = {booked_period:UInt32} AND source = {source:String}
      AND ${proof/slices/in_slice}
)
GROUP BY account, currency, cost_center, counterparty_id
HAVING amount_minor != 0 OR amount_lcy_minor != 0

-- name first_lines: clickhouse
SELECT * FROM (${close/complement/complement}) LIMIT 50
