-- name opening_target: clickhouse
SELECT account, cost_center, currency, counterparty_id, amount_minor AS own, debit_lcy_minor - credit_lcy_minor AS local
FROM ${positions}
WHERE account IN {carried:Array(String)} AND ${proof/slices/in_slice}

-- name opening_gap: clickhouse
-- The accounts whose opening differs from their closing.
SELECT account, count() AS positions
FROM (SELECT account, period, ${proof/year_positions/weighted} AS weighted FROM ${positions})
GROUP BY account
HAVING sumIf(weighted, period <= {period:UInt32}) != sumIf(weighted, period > {period:UInt32})
