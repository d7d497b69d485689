-- name replicated: clickhouse
-- A deleted row's marker has no date, so it lies in another partition. Only a pending row can be deleted.
SELECT *, toUnixTimestamp64Micro(recorded_at) AS recorded_us FROM finance.transactions FINAL
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND _peerdb_is_deleted = 0
  AND (status != 'PENDING' OR tx_id NOT IN (
      SELECT tx_id FROM finance.transactions WHERE accounting_date < '1971-01-01' AND _peerdb_is_deleted = 1))

-- name minutes: clickhouse
SELECT intDiv(recorded_us, 60000000) AS minute, count() AS row_count, sum(recorded_us % 60000000) AS us_sum
FROM (${stores/shortfall/replicated}) GROUP BY minute

-- name minutes: postgres
SELECT us / 60000000 AS minute, count(*) AS row_count, sum(us %% 60000000)::bigint AS us_sum
FROM transactions, LATERAL (SELECT (extract(epoch FROM recorded_at) * 1000000)::bigint) AS instant (us)
WHERE entity_id = ANY (ARRAY(SELECT entity_id FROM entities UNION SELECT entity_id FROM adopted_periods))
  AND accounting_date >= first_day(%(period)s) AND accounting_date < first_day(next_period(%(period)s))
GROUP BY 1

-- name rows_of_minutes: clickhouse
SELECT * EXCEPT ('^_peerdb|^digest$') FROM (${stores/shortfall/replicated}) WHERE intDiv(recorded_us, 60000000) IN {minutes:Array(Int64)}
ORDER BY recorded_us, tx_id

-- name unknown_rows: postgres
-- Of some rows of the replica, those that Postgres lacks or has not seen settled. A restore loses whole
-- statements, so a row that shares its instant with one of Postgres's was copied from it, and not lost.
SELECT given.place, given.recorded_us > 0 AND NOT EXISTS (
           SELECT FROM transactions t
           WHERE (t.entity_id, t.accounting_date, t.recorded_at) = (given.entity_id, given.day, instant)) AS is_lost
FROM unnest(%(ids)s::uuid[], %(entities)s::text[], %(days)s::date[], %(statuses)s::text[], %(instants)s::bigint[])
    WITH ORDINALITY AS given (tx_id, entity_id, day, status, recorded_us, place)
CROSS JOIN LATERAL (SELECT timestamptz 'epoch' + given.recorded_us * interval '1 microsecond') AS recorded (instant)
WHERE NOT EXISTS (
    SELECT FROM transactions t
    WHERE t.tx_id = given.tx_id AND (t.status <> 'PENDING' OR given.status = 'PENDING' OR t.recorded_at >= instant)
    OFFSET 0)
ORDER BY given.place

-- name record: postgres
WITH found AS (INSERT INTO shortfalls (finding) VALUES (%(finding)s) ON CONFLICT DO NOTHING RETURNING finding)
INSERT INTO audit_log (action, detail) SELECT 'Postgres found behind', jsonb_build_object('finding', finding) FROM found
