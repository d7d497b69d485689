-- name complement: clickhouse
-- A generated voucher is its target minus what is already posted. A large one is taken a slice of the
-- parties at a time, and only for the accounts in `only`, where that is not empty.
SELECT any(l.account) AS account, any(l.cost_center) AS cost_center, any(l.currency) AS currency, counterparty_id,
       sum(own) AS amount_minor, sum(local) AS amount_lcy_minor
FROM (
    SELECT account, cost_center, currency, counterparty_id, own, local FROM (${target})
    UNION ALL
    SELECT account, cost_center, currency, counterparty_id, -p.amount_minor, credit_lcy_minor - debit_lcy_minor
    FROM finance.positions AS p
    WHERE entity_id = {entity:String} AND period = {booked_period:UInt32} AND source = {source:String}
      AND (empty({only:Array(String)}) OR account IN {only:Array(String)}) AND ${close/year_end/in_slice}
) AS l
GROUP BY ${proof/journal/position_key}, counterparty_id
HAVING amount_minor != 0 OR amount_lcy_minor != 0

-- name first_of_complement: clickhouse
SELECT * FROM (${close/generated/complement}) LIMIT 50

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

-- name draft: clickhouse
INSERT INTO ${into} (account, cost_center, currency, counterparty_id, amount_minor, debit_lcy_minor, credit_lcy_minor)
SELECT account, cost_center, currency, counterparty_id, amount_minor,
       greatest(amount_lcy_minor, 0), greatest(-amount_lcy_minor, 0)
FROM (${close/generated/complement})

-- name draft_totals: clickhouse
SELECT account, sum(debit_lcy_minor) AS debit, sum(credit_lcy_minor) AS credit,
       max(greatest(toInt128(abs(amount_minor)), debit_lcy_minor, credit_lcy_minor)) AS largest_minor
FROM ${draft}
GROUP BY account ORDER BY account
