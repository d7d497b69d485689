-- name tally: clickhouse
SELECT part,
       countIf(recorded_us < {since_us:Int64}) AS since_count, sumIf(hash, recorded_us < {since_us:Int64}) AS since_sum,
       countIf(recorded_us < {until_us:Int64}) AS until_count, sumIf(hash, recorded_us < {until_us:Int64}) AS until_sum,
       max(recorded_us) >= {until_us:Int64} AS has_later
FROM (${rows})
GROUP BY part

-- name journal_entries: clickhouse
SELECT _part AS part, toUnixTimestamp64Micro(posted_at) AS recorded_us, ${proof/digests/line_hash} AS hash
FROM finance.journal_entries
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
  AND _part NOT IN {known:Array(String)}

-- name transactions: clickhouse
-- Confirmed rows only: a merge drops a hold once it is settled, and that changes nothing.
SELECT _part AS part, toUnixTimestamp64Micro(recorded_at) AS recorded_us,
       cityHash64(
           {salt:Int64}, tx_id, idempotency_key, reverses_tx_id, carried_from_tx_id, event_ts, recorded_at, accounting_date,
           amount_minor, amount_lcy_minor, counterparty_id, credit_counterparty_id, account_id, reference,
           cityHash64(channel), cityHash64(tx_type), cityHash64(debit_account), cityHash64(credit_account),
           cityHash64(cost_center), cityHash64(currency), cityHash64(debit_currency), cityHash64(credit_currency)) AS hash
FROM finance.transactions
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND entity_id = {entity:String} AND status = 'CONFIRMED'
  AND _peerdb_is_deleted = 0 AND _part NOT IN {known:Array(String)}

-- name in_new_parts: clickhouse
-- It names only parts, so that no other part is opened.
toInt64(splitByChar('_', _part)[3]) >= {first_block:Int64}
