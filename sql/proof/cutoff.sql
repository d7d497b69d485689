-- name period_now: postgres
SELECT frozen_at, clock_timestamp() AS now FROM accounting_periods WHERE entity_id = %(entity)s AND period = %(period)s

-- name totals: clickhouse
-- One scan gives the figures to compare with Postgres, those of the lines that they imply, and the pairs.
-- A pair's hash groups twice as fast as its columns. Should two ever share one, the comparison with Postgres or with
-- the balances fails.
SELECT entity AS entity_id, debit_account, credit_account, is_reversal, ${proof/pairs/of_entities},
       lcy_minor, tx_count, digest_sum, checksum
FROM (
    SELECT any(entity_id) AS entity, any(l.accounting_date) AS dated, any(l.cost_center) AS booked_to, any(l.is_reversal) AS is_reversal,
           ${proof/pairs/sides},
           sum(toInt128(debit_lcy_minor)) AS lcy_minor,
           intDiv(count(), 2) AS tx_count,
           sumIf(toInt128(bitXor(digest, {salt:Int64})), line_no = 1) AS digest_sum,
           sum(${proof/digests/line_hash}) AS checksum
    FROM (
        SELECT ${proof/origins/implied_columns}, digest, is_reversal, pair
        FROM (
            WITH if(credit_counterparty_id != 0, credit_counterparty_id, counterparty_id) AS credited,
                 counterparty_id * (counterparty_id IN {parties:Array(Int64)}) AS debit_party,
                 credited * (credited IN {parties:Array(Int64)}) AS credit_party
            SELECT *, notEmpty(reverses_tx_id) AS is_reversal, cityHash64(
                {salt:Int64}, cityHash64(entity_id), cityHash64(debit_account), cityHash64(credit_account), is_reversal,
                if(debit_party != 0 OR credit_party != 0,
                   cityHash64(debit_party, credit_party, accounting_date, cityHash64(cost_center)), 0)) AS pair
            FROM (${payments})
        ) AS transactions
        ARRAY JOIN [toUInt32(1), toUInt32(2)] AS line_no
    ) AS l
    GROUP BY pair
)

-- name totals: postgres
-- The stored digests come from the index alone. Only the payments that name a side's currency are looked up.
SELECT count(*) AS tx_count, coalesce(sum(stored_digest # %(salt)s::bigint), 0) + (
    SELECT coalesce(sum(digest # %(salt)s::bigint) - sum(stored_digest # %(salt)s::bigint), 0)
    FROM converted_payments c, LATERAL (
        SELECT * FROM (${proof/origins/confirmed}) AS one WHERE (one.tx_id, one.accounting_date) = (c.tx_id, c.accounting_date) OFFSET 0
    ) AS converted
    WHERE c.entity_id = %(entity)s AND c.accounting_date BETWEEN %(first_day)s AND %(last_day)s
) AS digest_sum
FROM (${proof/origins/confirmed}) AS confirmed

-- name totals_since: postgres
-- A day at a time, so that the index leads straight to the new rows.
SELECT count(*) AS tx_count, coalesce(sum(digest # sides_digest(debit_currency, credit_currency) # %(salt)s::bigint), 0) AS digest_sum
FROM generate_series(0, %(last_day)s::date - %(first_day)s::date) AS day, LATERAL (
    SELECT digest, debit_currency, credit_currency FROM transactions
    WHERE entity_id = %(entity)s AND accounting_date = %(first_day)s::date + day AND status = 'CONFIRMED'
      AND recorded_at >= timestamptz 'epoch' + %(since_us)s::bigint * interval '1 microsecond' AND recorded_at < %(horizon)s
    OFFSET 0
) AS added

-- name counts: clickhouse
SELECT entity_id, count() AS tx_count FROM finance.transactions FINAL
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND status = 'CONFIRMED' AND _peerdb_is_deleted = 0
GROUP BY entity_id

-- name saved_scan: postgres
SELECT salt, totals FROM replica_scans WHERE period = %(period)s AND kind = %(kind)s AND parts = %(parts)s

-- name save_scan: postgres
INSERT INTO replica_scans VALUES (%(period)s, %(parts)s, %(salt)s, %(totals)s, %(kind)s)
ON CONFLICT (period, kind) DO UPDATE SET parts = excluded.parts, salt = excluded.salt, totals = excluded.totals

-- name slices: clickhouse
SELECT bitAnd(digest, 4095) AS slice, count() AS tx_count, sum(toInt128(bitXor(digest, {salt:Int64}))) AS digest_sum
FROM (${proof/origins/confirmed}) GROUP BY slice

-- name slices: postgres
SELECT digest & 4095 AS slice, count(*) AS tx_count, sum(digest # %(salt)s::bigint) AS digest_sum
FROM (${proof/origins/confirmed}) AS confirmed GROUP BY slice

-- name slice_rows: clickhouse
SELECT tx_id, accounting_date, digest FROM (${proof/origins/confirmed}) WHERE bitAnd(digest, 4095) IN {slices:Array(Int64)}

-- name slice_rows: postgres
SELECT tx_id, accounting_date, digest FROM (${proof/origins/confirmed}) AS confirmed WHERE digest & 4095 = ANY (%(slices)s::bigint[])
