-- name 1b_copy_count: clickhouse
SELECT count() AS copies FROM finance.journal_entries WHERE ${proof/digests/in_section}

-- name 1b_disagreeing_copies: clickhouse
-- In the table's own order, so that it streams. Copies that differ in date or instant fall to 1c or 1d.
SELECT tx_id, line_no
FROM finance.journal_entries
WHERE ${proof/digests/in_section}
GROUP BY accounting_date, event_ts, tx_id, line_no
HAVING min(${proof/digests/line_hash}) != max(${proof/digests/line_hash})
LIMIT 50
SETTINGS optimize_aggregation_in_order = 1

-- name read_back: clickhouse
SELECT count() AS line_count, sum(${proof/digests/line_hash}) AS checksum
FROM finance.journal_entries FINAL WHERE ${proof/digests/in_section}

-- name sealed_section: postgres
-- A month that was reopened may have other payments than those that it was sealed with.
SELECT sealed
FROM (
    SELECT entity_id, period, seal_hash, basis FROM seals
    WHERE entity_id = %(entity)s AND period = %(period)s ORDER BY revision DESC LIMIT 1
) AS latest
JOIN accounting_periods USING (entity_id, period)
JOIN sealed_documents ON sha256 = seal_hash
CROSS JOIN jsonb_array_elements(content::jsonb -> 'sections') AS sealed
WHERE sealed ->> 'name' = %(name)s
  AND (%(name)s NOT LIKE '%%-OPERATION' OR basis ->> 'frozen_at' = extract(epoch FROM frozen_at)::text)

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
    SELECT ${proof/journal/position_key} AS key, if(account IN {by_party:Array(String)}, counterparty_id, 0) AS party,
           sum(toInt128(debit_minor - credit_minor)) AS own, sum(toInt128(debit_lcy_minor)) AS debit,
           sum(toInt128(credit_lcy_minor)) AS credit
    FROM (${lines}) AS l
    GROUP BY key, party
) AS sums
JOIN (SELECT DISTINCT account, cost_center, currency, ${proof/journal/position_key} AS key FROM ${balances} AS l) AS texts USING key

-- name live_positions: clickhouse
finance.positions WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = {source:String}

-- name keep_positions: clickhouse
INSERT INTO ${into} SELECT * FROM ${proof/journal/live_positions}

-- name swapped_whole: clickhouse
-- A replica that is behind swaps in only the parts that it knows of, and says nothing.
SELECT (SELECT count() FROM ${into}) = (SELECT count() FROM ${proof/journal/live_positions}) AS has_positions,
       (SELECT count() FROM ${balances}) = (
           SELECT count() FROM finance.daily_balances
           WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = {source:String}) AS has_balances

-- name save_section: postgres
INSERT INTO sections (
    entity_id, period, source, inputs, parts, accounts, by_party, line_count, debit_minor, credit_minor, digest,
    salt, checksum, replica, busiest_day, horizon)
VALUES (%(entity)s, %(period)s, %(source)s, %(inputs)s, %(parts)s, %(accounts)s, %(by_party)s, %(line_count)s,
        %(debit_minor)s, %(credit_minor)s, %(digest)s, %(salt)s, %(checksum)s, %(replica)s, %(busiest_day)s,
        %(horizon)s)
ON CONFLICT (entity_id, period, source) DO UPDATE SET
    inputs = excluded.inputs, parts = excluded.parts, accounts = excluded.accounts, by_party = excluded.by_party,
    line_count = excluded.line_count, debit_minor = excluded.debit_minor, credit_minor = excluded.credit_minor,
    digest = excluded.digest, salt = excluded.salt, checksum = excluded.checksum,
    replica = excluded.replica, busiest_day = excluded.busiest_day, horizon = excluded.horizon
