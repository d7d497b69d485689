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
