-- name wallets: postgres
SELECT account, party, currency, balance_minor, held_minor, balance_minor - held_minor AS available_minor FROM wallets
WHERE entity_id = %(entity)s AND party BETWEEN coalesce(%(party)s::bigint, 0) AND coalesce(%(party)s::bigint, 9223372036854775807)
ORDER BY party, account, currency LIMIT %(limit)s

-- name open_holds: postgres
SELECT entry_id AS entry, accounting_date AS date, currency, amount_minor, expires_at FROM open_holds
WHERE entity_id = %(entity)s ORDER BY expires_at LIMIT %(limit)s

-- name expired_holds: postgres
SELECT DISTINCT entry_id FROM open_holds WHERE expires_at <= now() LIMIT 10000

-- name unopened_wallets: postgres
SELECT DISTINCT counterparty_id AS party, currency FROM journal_vouchers JOIN voucher_lines USING (tx_id)
WHERE entity_id = %(entity)s AND kind = 'OPENING' AND status = 'POSTED' AND account = %(account)s AND counterparty_id > 0
EXCEPT
SELECT party, currency FROM wallets WHERE entity_id = %(entity)s AND account = %(account)s

-- name wallet_accounts: postgres
SELECT DISTINCT account FROM wallets WHERE entity_id = %(entity)s

-- name copy_wallets: postgres
-- In one snapshot, each wallet as the columns of positions: its balance without what was recorded past the
-- horizons, debits positive, and as debit_lcy_minor how far what it holds is from its pending rows.
COPY (
    WITH later AS (
        SELECT m.* FROM unnest(%(periods)s::integer[], %(horizons)s::timestamptz[]) AS proved (period, horizon),
             generate_series(0, first_day(next_period(period)) - first_day(period) - 1) AS day,
             LATERAL (SELECT * FROM transactions WHERE entity_id = %(entity)s AND accounting_date = first_day(period) + day
                                                   AND recorded_at >= horizon AND status = 'CONFIRMED' OFFSET 0) AS t,
             movements_of(t, 1) AS m
        UNION ALL
        SELECT m.* FROM transactions t, movements_of(t, 1) AS m WHERE t.entity_id = %(entity)s AND t.status = 'PENDING'
    )
    SELECT account, party AS counterparty_id, currency, side * balance_minor - coalesce(sum(posted_minor), 0) AS amount_minor,
           held_minor - coalesce(sum(CASE side WHEN 1 THEN pending_credit_minor ELSE pending_debit_minor END), 0) AS debit_lcy_minor
    FROM wallets LEFT JOIN later USING (party, account, currency, entity_id)
    WHERE entity_id = %(entity)s GROUP BY party, account, currency, entity_id, side, balance_minor, held_minor
) TO STDOUT (FORMAT csv, HEADER)

-- name wallets_off: clickhouse
SELECT account, counterparty_id AS party, currency, sumIf(own, is_cached) AS cached_minor,
       sumIf(own, NOT is_cached) AS lines_minor, sum(held_gap) AS held_gap_minor
FROM (
    SELECT account, counterparty_id, currency, amount_minor AS own, debit_lcy_minor AS held_gap, true AS is_cached FROM ${cached}
    UNION ALL
    SELECT account, counterparty_id, currency, amount_minor, 0, false FROM finance.positions
    WHERE entity_id = {entity:String} AND account IN {accounts:Array(String)}
      AND (source != 'OPENING' OR period = {first_period:UInt32})
)
GROUP BY account, currency, party
HAVING max(is_cached) AND (cached_minor != lines_minor OR held_gap_minor != 0)
ORDER BY account, party LIMIT 50
