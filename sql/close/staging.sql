-- name draft: clickhouse
INSERT INTO ${into} (account, cost_center, currency, counterparty_id, amount_minor, debit_lcy_minor, credit_lcy_minor)
SELECT account, cost_center, currency, counterparty_id, amount_minor,
       greatest(amount_lcy_minor, 0), greatest(-amount_lcy_minor, 0)
FROM (${close/complement/complement})
SETTINGS min_insert_block_size_rows = 262144, max_insert_threads = 2

-- name draft_totals: clickhouse
SELECT account, sum(debit_lcy_minor) AS debit_minor, sum(credit_lcy_minor) AS credit_minor,
       max(greatest(toInt128(abs(amount_minor)), debit_lcy_minor, credit_lcy_minor)) AS largest_minor,
       groupUniqArray(currency) AS currencies
FROM ${draft}
GROUP BY account ORDER BY account

-- name generated_count: postgres
SELECT count(*) AS earlier, voucher_instant(%(kind)s, %(day)s, %(timezone)s) AS instant
FROM journal_vouchers WHERE entity_id = %(entity)s AND period = %(period)s AND kind = %(kind)s AND generated

-- name stage: clickhouse
-- Numbered by position, so the same inputs always give the same lines.
INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet', structure = ${seal/verify/line_structure})
SELECT {voucher_id:UUID},
       row_number() OVER (ORDER BY account, currency, cost_center, counterparty_id),
       {entity:String}, {day:Date}, fromUnixTimestamp64Micro({instant_us:Int64}, 'UTC'),
       account, cost_center, counterparty_id, currency,
       greatest(toInt64(amount_minor), 0), greatest(-toInt64(amount_minor), 0),
       toInt64(debit_lcy_minor), toInt64(credit_lcy_minor), '', '', {source:String}
FROM ${draft}
${seal/archive/parquet_settings}
