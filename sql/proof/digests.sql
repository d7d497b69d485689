-- name in_section: clickhouse
entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
AND ({horizon_us:Int64} = 0 OR toUnixTimestamp64Micro(posted_at) < {horizon_us:Int64})

-- name line_hash: clickhouse
-- Summed, it tells quickly whether two sets of lines are equal. The salt is drawn afresh for each
-- comparison. The inner calls run once for each value of a column's dictionary.
cityHash64(
    {salt:Int64}, tx_id, line_no, cityHash64(entity_id), accounting_date, event_ts, cityHash64(account),
    cityHash64(cost_center), counterparty_id, cityHash64(currency), debit_minor, credit_minor, debit_lcy_minor,
    credit_lcy_minor, reference, description, cityHash64(source))

-- name section_lines: clickhouse
-- A section's lines, each once. A horizon of 0 means no horizon.
SELECT * FROM ${table} FINAL WHERE ${proof/digests/in_section}

-- name every_copy: clickhouse
SELECT * FROM ${table} WHERE ${proof/digests/in_section}

-- name last_line: clickhouse
SELECT max(line_no) AS line_no FROM (${lines})

-- name lines_by_day: clickhouse
SELECT accounting_date AS day, count() AS line_count FROM (${lines}) GROUP BY day ORDER BY day

-- name section_balances: clickhouse
SELECT * FROM ${table}
WHERE entity_id = {entity:String} AND period = {period:UInt32} AND source = {source:String}

-- name balances_of_lines: clickhouse
-- One pass over some days of a section gives their rows of daily_balances: the sums, the salted
-- checksum, and the leaves of the seal. The encoding is that of docs/seal.md.
WITH (text -> concat(reinterpretAsFixedString(byteSwap(toUInt32(length(text)))), text)) AS sized
SELECT {entity:String} AS entity_id, {period:UInt32} AS period, {source:String} AS source, accounting_date, account,
       cost_center, currency, voucher_id, bucket,
       sum(toInt128(l.debit_minor)) AS debit_minor,
       sum(toInt128(l.credit_minor)) AS credit_minor,
       sum(toInt128(l.debit_lcy_minor)) AS debit_lcy_minor,
       sum(toInt128(l.credit_lcy_minor)) AS credit_lcy_minor,
       count() AS entry_count,
       SHA256(concat(
           -- A line of another entity or source spoils its leaf, as grouping by them would, but cheaply.
           if(max(is_stray), 'stray', ''), sized({entity:String}), sized({source:String}),
           sized(toString(accounting_date)), sized(account), sized(cost_center), sized(currency),
           arrayStringConcat(arraySort(groupArray(encoded)))
       )) AS leaf,
       sum(line_hash) AS checksum,
       -- One minor unit either way is rounding. Lines with no foreign amount imply no rate.
       toFloat32(minIf((local + 1) / own, own != 0)) AS lowest_rate,
       toFloat32(maxIf((local - 1) / own, own != 0)) AS highest_rate
FROM (
    SELECT entity_id != {entity:String} OR source != {source:String} AS is_stray,
           accounting_date, account, cost_center, currency,
           debit_minor, credit_minor, debit_lcy_minor, credit_lcy_minor,
           debit_minor + credit_minor AS own,
           debit_lcy_minor + credit_lcy_minor AS local,
           if({source:String} = 'OPERATION', toUUID('00000000-0000-0000-0000-000000000000'), tx_id) AS voucher_id,
           toUInt32(if({source:String} = 'OPERATION',
                       bitXor(toUInt64(toUInt128(tx_id)), reinterpretAsUInt64(tx_id)) % {buckets:UInt32},
                       intDiv(line_no, 65536))) AS bucket,
           ${proof/digests/line_hash} AS line_hash,
           concat(
               reinterpretAsFixedString(byteSwap(toUnixTimestamp64Micro(event_ts))),
               UUIDToNum(tx_id),
               reinterpretAsFixedString(byteSwap(line_no)),
               reinterpretAsFixedString(byteSwap(counterparty_id)),
               reinterpretAsFixedString(byteSwap(debit_minor)),
               reinterpretAsFixedString(byteSwap(credit_minor)),
               reinterpretAsFixedString(byteSwap(debit_lcy_minor)),
               reinterpretAsFixedString(byteSwap(credit_lcy_minor)),
               reinterpretAsFixedString(byteSwap(toUInt32(length(reference)))), reference,
               reinterpretAsFixedString(byteSwap(toUInt32(length(description)))), description
           ) AS encoded
    FROM (${lines})
    WHERE accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
      AND line_no BETWEEN {first_line:UInt32} AND {last_line:UInt32}
) AS l
GROUP BY accounting_date, account, cost_center, currency, voucher_id, bucket

-- name balance_hash: clickhouse
cityHash64({salt:Int64}, accounting_date, source, account, cost_center, currency, voucher_id, bucket,
           toInt128(debit_minor), toInt128(credit_minor), toInt128(debit_lcy_minor), toInt128(credit_lcy_minor),
           entry_count)

-- name totals: clickhouse
sum(entry_count) AS line_count,
sum(debit_lcy_minor) AS debit_total,
sum(credit_lcy_minor) AS credit_total,
sum(checksum) AS checksum_total,
sum(${proof/digests/balance_hash}) AS balances_checksum,
groupUniqArray(account) AS accounts

-- name days: clickhouse
SELECT accounting_date AS day, ${proof/origins/digest_of_leaves} AS digest, ${proof/digests/totals}
FROM (${balances})
GROUP BY day ORDER BY day

-- name voucher_leaves: clickhouse
SELECT accounting_date AS day, toString(voucher_id) AS id, groupArray(hex(leaf)) AS leaves, ${proof/digests/totals}
FROM (${balances})
GROUP BY day, id
