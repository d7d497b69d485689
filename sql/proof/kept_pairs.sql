-- name kept: postgres
SELECT period, digest, pairs FROM sections
WHERE entity_id = %(entity)s AND period = ANY (%(periods)s::integer[]) AND source = 'OPERATION'

-- name keep: postgres
UPDATE sections SET pairs = %(pairs)s
WHERE entity_id = %(entity)s AND period = %(period)s AND source = %(source)s AND digest = %(digest)s

-- name turnover: clickhouse reader
SELECT period, account, sum(debit_lcy_minor) AS debit, sum(credit_lcy_minor) AS credit
FROM finance.daily_balances
WHERE entity_id = {entity:String} AND period IN {periods:Array(UInt32)} AND source = 'OPERATION'
GROUP BY period, account

-- name of_lines: clickhouse
-- In the table's own order, so that it streams. Only the replica says which payments are reversals.
SELECT debit_account, credit_account, is_reversal, debit_party, credit_party, day, centre,
       sum(toInt128(amount)) AS lcy_minor, sum(hashes) AS checksum
FROM (
    SELECT debit_account, credit_account, is_reversal, amount, hashes, ${proof/pairs/of_entities}
    FROM (
        SELECT accounting_date AS dated, any(cost_center) AS booked_to, sum(debit_lcy_minor) AS amount, sum(hash) AS hashes,
               ${proof/pairs/sides},
               tx_id IN (
                   SELECT tx_id FROM finance.transactions
                   WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32}
                     AND status = 'CONFIRMED' AND notEmpty(reverses_tx_id)
               ) AS is_reversal
        FROM (SELECT *, ${proof/digests/line_hash} AS hash FROM finance.journal_entries FINAL WHERE ${proof/digests/in_section})
        GROUP BY accounting_date, event_ts, tx_id
        SETTINGS optimize_aggregation_in_order = 1
    )
)
GROUP BY debit_account, credit_account, is_reversal, debit_party, credit_party, day, centre
