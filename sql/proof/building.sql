-- name build_balances: clickhouse
INSERT INTO ${into} SELECT * FROM (${proof/digests/balances_of_lines})

-- name position_key: clickhouse
-- Groups twice as fast as the three texts. Should two positions ever share a key, control 0b or the
-- voucher's own control fails, and the next run draws another salt.
cityHash64({salt:Int64}, cityHash64(l.account), cityHash64(l.cost_center), cityHash64(l.currency))

-- name build_positions: clickhouse
-- The sums come from the lines. The balances, built from the same lines, only turn each key back into its texts.
INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {source:String}, account, cost_center, currency, party, own, debit, credit
FROM (
    SELECT ${proof/building/position_key} AS key, if(account IN {by_party:Array(String)}, counterparty_id, 0) AS party,
           sum(toInt128(debit_minor - credit_minor)) AS own, sum(toInt128(debit_lcy_minor)) AS debit,
           sum(toInt128(credit_lcy_minor)) AS credit
    FROM (${lines}) AS l
    GROUP BY key, party
) AS sums
JOIN (SELECT DISTINCT account, cost_center, currency, ${proof/building/position_key} AS key FROM ${balances} AS l) AS texts USING key

-- name copy_positions: clickhouse
-- A generated voucher has one line for each position.
INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {source:String}, account, cost_center, currency,
       if(account IN {by_party:Array(String)}, counterparty_id, 0), toInt128(debit_minor - credit_minor), debit_lcy_minor,
       credit_lcy_minor
FROM (${lines})
SETTINGS min_insert_block_size_rows = 262144, max_insert_threads = 2

-- name built_totals: clickhouse
SELECT sum(debit_lcy_minor) AS debit_minor, sum(credit_lcy_minor) AS credit_minor,
       (SELECT count() FROM ${into}) AS position_rows, (SELECT count() FROM ${balances}) AS balance_rows
FROM ${into}

-- name append_positions: clickhouse
-- Two equal vouchers give equal parts, which a replicated table would attach only once. One block is inserted whole.
INSERT INTO finance.positions SELECT * FROM ${into}
SETTINGS max_insert_threads = 1, min_insert_block_size_rows = 4000000000, min_insert_block_size_bytes = 0

-- name save_section: postgres
INSERT INTO sections (
    entity_id, period, source, inputs, parts, accounts, by_party, line_count, debit_minor, credit_minor, digest,
    salt, checksum, replica, busiest_day, horizon, progress, unhashed_days, pairs)
VALUES (%(entity)s, %(period)s, %(source)s, %(inputs)s, %(parts)s, %(accounts)s, %(by_party)s, %(line_count)s,
        %(debit_minor)s, %(credit_minor)s, %(digest)s, %(salt)s, %(checksum)s, %(replica)s, %(busiest_day)s,
        %(horizon)s, %(progress)s, %(unhashed_days)s, %(pairs)s)
ON CONFLICT (entity_id, period, source) DO UPDATE SET
    inputs = excluded.inputs, parts = excluded.parts, accounts = excluded.accounts, by_party = excluded.by_party,
    line_count = excluded.line_count, debit_minor = excluded.debit_minor, credit_minor = excluded.credit_minor,
    digest = excluded.digest, salt = excluded.salt, checksum = excluded.checksum,
    replica = excluded.replica, busiest_day = excluded.busiest_day, horizon = excluded.horizon,
    progress = excluded.progress, unhashed_days = excluded.unhashed_days,
    pairs = coalesce(excluded.pairs, CASE WHEN sections.digest = excluded.digest THEN sections.pairs END)
