-- name implied_columns: clickhouse
-- The two lines of a transaction, as the columns of journal_entries: line 1 debits, line 2 credits.
-- A side that names the entity's currency has the functional amount as its own.
-- An adopted table's accounts are numbers.
tx_id,
line_no,
entity_id,
toDate(transactions.accounting_date) AS accounting_date,
event_ts,
toString(if(line_no = 1, debit_account, credit_account)) AS account,
cost_center,
if(line_no = 2 AND credit_counterparty_id != 0, credit_counterparty_id, transactions.counterparty_id) AS counterparty_id,
multiIf(line_no = 1 AND debit_currency != '', debit_currency, line_no = 2 AND credit_currency != '', credit_currency,
        transactions.currency) AS currency,
if(line_no = 1, if(debit_currency = '', amount_minor, amount_lcy_minor), 0) AS debit_minor,
if(line_no = 2, if(credit_currency = '', amount_minor, amount_lcy_minor), 0) AS credit_minor,
if(line_no = 1, amount_lcy_minor, 0) AS debit_lcy_minor,
if(line_no = 2, amount_lcy_minor, 0) AS credit_lcy_minor,
reference,
'' AS description,
'OPERATION' AS source,
_peerdb_version AS src_version,
'cdc' AS posted_by,
recorded_at AS posted_at

-- name confirmed: clickhouse
-- A month's confirmed transactions, each once. An empty entity means all; a horizon of 0, no horizon.
-- A CDC that was not told to leave Postgres's digest out has a column for it, which nothing trusts.
SELECT * EXCEPT (digest), bitXor(
    -- The twin of transactions.digest in Postgres, which counts time from the year 2000.
    byteSwap(reinterpretAsInt64(SHA256(concat(
        UUIDToNum(tx_id), UUIDToNum(idempotency_key), UUIDToNum(reverses_tx_id), UUIDToNum(carried_from_tx_id),
        reinterpretAsFixedString(byteSwap(toUnixTimestamp64Micro(event_ts) - 946684800000000)),
        reinterpretAsFixedString(byteSwap(toUnixTimestamp64Micro(recorded_at) - 946684800000000)),
        reinterpretAsFixedString(byteSwap(toInt32(toInt32(accounting_date) - 10957))),
        reinterpretAsFixedString(byteSwap(amount_minor)),
        reinterpretAsFixedString(byteSwap(amount_lcy_minor)),
        reinterpretAsFixedString(byteSwap(counterparty_id)),
        reinterpretAsFixedString(byteSwap(credit_counterparty_id)),
        reinterpretAsFixedString(byteSwap(account_id)),
        concat(entity_id, '\x1f'), concat(channel, '\x1f'), concat(tx_type, '\x1f'), concat(debit_account, '\x1f'),
        concat(credit_account, '\x1f'), concat(cost_center, '\x1f'), concat(currency, '\x1f'), concat(status, '\x1f'),
        reference
    ))))
, if(
           debit_currency = '' AND credit_currency = '', 0,
           byteSwap(reinterpretAsInt64(SHA256(concat(toString(debit_currency), '\x1f', toString(credit_currency))))))) AS digest
FROM finance.transactions FINAL
WHERE toYYYYMM(accounting_date) = {period:UInt32} AND status = 'CONFIRMED' AND _peerdb_is_deleted = 0
  AND ({entity:String} = '' OR entity_id = {entity:String})
  AND ({horizon_us:Int64} = 0 OR toUnixTimestamp64Micro(recorded_at) < {horizon_us:Int64})

-- name confirmed_since: clickhouse
${proof/origins/confirmed}
  AND toUnixTimestamp64Micro(recorded_at) >= {since_us:Int64} AND ${proof/census/in_new_parts}

-- name confirmed: postgres
SELECT tx_id, accounting_date, digest AS stored_digest, digest # sides_digest(debit_currency, credit_currency) AS digest
FROM transactions
WHERE entity_id = %(entity)s AND status = 'CONFIRMED'
  AND accounting_date >= %(first_day)s AND accounting_date <= %(last_day)s
  AND recorded_at < coalesce(%(horizon)s::timestamptz, 'infinity')

-- name digest_of_leaves: clickhouse
-- Through hex, because joining FixedStrings would drop their trailing zero bytes.
hex(SHA256(unhex(arrayStringConcat(arraySort(groupArray(hex(leaf)))))))

-- name implied_lines: clickhouse
SELECT ${proof/origins/implied_columns}
FROM (${proof/origins/confirmed}) AS transactions
ARRAY JOIN [toUInt32(1), toUInt32(2)] AS line_no

-- name 1c_differing_lines: clickhouse
-- Lines are compared one by one only in the slices whose sums differ.
WITH both AS (
    SELECT tx_id, line_no, account, ${proof/digests/line_hash} AS hash, 1 AS side FROM (${proof/origins/implied_lines})
    UNION ALL
    SELECT tx_id, line_no, account, ${proof/digests/line_hash} AS hash, -1 AS side FROM (${lines})
)
SELECT tx_id, line_no, account, sum(side) > 0 AS is_missing
FROM both
WHERE hash % 65536 IN (
    SELECT hash % 65536 AS slice FROM both GROUP BY slice HAVING sum(toInt128(hash) * side) != 0 LIMIT 50
)
GROUP BY tx_id, line_no, account, hash
HAVING sum(side) != 0
ORDER BY tx_id, line_no
LIMIT 50

-- name derive_lines: clickhouse
INSERT INTO ${into} SELECT * FROM (${proof/origins/implied_lines}) WHERE toUnixTimestamp64Micro(posted_at) >= {since_us:Int64}

-- name posted_in_section: postgres
-- People's vouchers can be millions, so they make one row. A staged one has its own, with what loading its file needs.
SELECT sum(line_count)::bigint AS line_count, staged,
       CASE WHEN staged IS NOT NULL THEN decided_by END AS decided_by,
       CASE WHEN staged IS NOT NULL THEN posted_at END AS posted_at
FROM journal_vouchers
WHERE source = %(source)s AND entity_id = %(entity)s AND period_of(accounting_date) = %(period)s
  AND voucher_no > %(after)s AND voucher_no <= %(through)s
GROUP BY 2, 3, 4

-- name approved_digests: postgres
SELECT tx_id::text AS id, digest FROM journal_vouchers
WHERE source = %(source)s AND entity_id = %(entity)s AND period_of(accounting_date) = %(period)s
  AND voucher_no > %(after)s AND voucher_no <= %(through)s

-- name voucher_digests: clickhouse
SELECT toString(voucher_id) AS id, lower(hex(SHA256(unhex(${proof/origins/digest_of_leaves})))) AS digest
FROM (${balances})
GROUP BY voucher_id, accounting_date

-- name copy_posted_lines: postgres
COPY (
    SELECT tx_id, line_no, entity_id, accounting_date, coalesce(l.event_ts, v.event_ts) AS event_ts, account,
           cost_center, counterparty_id, currency,
           greatest(amount_minor, 0) AS debit_minor, greatest(-amount_minor, 0) AS credit_minor,
           greatest(amount_lcy_minor, 0) AS debit_lcy_minor, greatest(-amount_lcy_minor, 0) AS credit_lcy_minor,
           reference, description, source, decided_by AS posted_by, posted_at
    FROM journal_vouchers v JOIN voucher_lines l USING (tx_id)
    WHERE source = %(source)s AND entity_id = %(entity)s AND period_of(accounting_date) = %(period)s
      AND voucher_no > %(after)s AND voucher_no <= %(through)s
) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *)

-- name line_columns: clickhouse
-- The accounting columns of a line: what is sealed, staged and archived.
tx_id, line_no, entity_id, accounting_date, event_ts, account, cost_center, counterparty_id, currency,
debit_minor, credit_minor, debit_lcy_minor, credit_lcy_minor, reference, description, source

-- name load_staged: clickhouse
-- Looking for copies would double the time, and the digest finds any.
INSERT INTO ${into} (${proof/origins/line_columns}, posted_by, posted_at)
SELECT *, {posted_by:String}, fromUnixTimestamp64Micro({posted_at_us:Int64}) FROM (${seal/verify/stored_lines})
SETTINGS optimize_on_insert = 0, min_insert_block_size_rows = 262144, max_insert_threads = 2
