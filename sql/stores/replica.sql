-- name slots: postgres
SELECT slot_name AS slot, active, wal_status = 'lost' AS lost,
       pg_wal_lsn_diff(pg_current_wal_flush_lsn(), confirmed_flush_lsn)::bigint AS lag_bytes,
       pg_wal_lsn_diff(pg_current_wal_flush_lsn(), restart_lsn)::bigint AS retained_bytes,
       safe_wal_size AS headroom_bytes
FROM pg_replication_slots
WHERE slot_type = 'logical' AND database = current_database()

-- name commit_nothing: postgres
SELECT pg_current_xact_id()::text AS id

-- name has_replayed: postgres
-- Commits are replayed in order. Asking about a transaction that is still to come would be an error.
SELECT CASE WHEN pg_is_in_recovery() AND %(target)s::xid8 < pg_snapshot_xmax(pg_current_snapshot())
            THEN pg_xact_status(%(target)s::xid8) = 'committed' END AS has_replayed

-- name progress: postgres
SELECT target::text, confirmed_flush_lsn >= target AS has_arrived, active
FROM pg_replication_slots, coalesce(%(target)s::pg_lsn, pg_current_wal_flush_lsn()) AS target
WHERE slot_name = %(slot)s AND database = current_database()

-- name copy_month: postgres
COPY (
    SELECT tx_id, idempotency_key, entity_id, channel, tx_type, event_ts, accounting_date, account_id,
           debit_account, credit_account, cost_center, counterparty_id, currency, amount_minor, amount_lcy_minor,
           status, credit_counterparty_id, reference, reverses_tx_id, carried_from_tx_id, recorded_at,
           debit_currency, credit_currency
    FROM transactions
    WHERE entity_id = ANY (ARRAY(SELECT entity_id FROM entities UNION SELECT entity_id FROM adopted_periods))
      AND accounting_date >= first_day(%(period)s) AND accounting_date < first_day(next_period(%(period)s))
) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *)

-- name count: clickhouse
SELECT count() AS row_count FROM ${table}

-- name periods_with_rows: postgres
SELECT DISTINCT period
FROM (SELECT entity_id, period FROM accounting_periods UNION SELECT entity_id, period FROM adopted_periods) AS p
CROSS JOIN LATERAL (
    SELECT FROM transactions t
    WHERE t.entity_id = p.entity_id
      AND accounting_date >= first_day(period) AND accounting_date < first_day(next_period(period))
    ORDER BY accounting_date LIMIT 1
) AS one_row
WHERE period <= period_of(current_date + 400)
