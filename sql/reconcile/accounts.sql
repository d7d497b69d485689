-- name live_lines: clickhouse
SELECT id, line_no, day, amount_minor, reference, description, kind, payout, fee_minor FROM finance.bank_lines
WHERE entity_id = {entity:String} AND bank_id = {bank:String} AND day BETWEEN {first_day:Date} AND {last_day:Date}

-- name accounts: postgres
SELECT bank_id, account, currency,
       least(min(first_day), (SELECT min(day) FROM standing_confirmations c WHERE c.bank_id = b.bank_id)) AS first_day,
       max(last_day) AS last_day,
       min(first_day) FILTER (WHERE closing_minor IS NOT NULL) AS first_stated,
       max(last_day) FILTER (WHERE closing_minor IS NOT NULL) AS last_stated,
       bank_origin(bank_id) AS origin_minor,
       coalesce(array_agg(DISTINCT bank_account) FILTER (WHERE bank_account <> ''), '{}') AS numbers,
       coalesce(array_agg(DISTINCT ARRAY[period_of(first_day), period_of(last_day)]) FILTER (WHERE position > 0), '{}') AS spans
FROM bank_accounts b LEFT JOIN standing_statements USING (bank_id)
WHERE entity_id = %(entity)s
GROUP BY b.bank_id ORDER BY account, currency

-- name currencies_used: postgres
SELECT DISTINCT currency FROM accounts_in_use WHERE entity_id = %(entity)s AND account = %(account)s

-- name add_account: postgres
INSERT INTO bank_accounts (entity_id, account, currency) VALUES (%(entity)s, %(account)s, %(currency)s)
ON CONFLICT DO NOTHING

-- name days: clickhouse
-- `content` is the same for the same entries, whichever file brought them. `wording` tells apart those with no reference.
SELECT id, day, count() AS line_count, sum(toInt128(amount_minor - fee_minor)) AS total_minor,
       sum(cityHash64(line_no, amount_minor, reference, description)
           + if(fee_minor = 0 AND kind = '' AND payout = '', 0, cityHash64(line_no, fee_minor, cityHash64(kind), cityHash64(payout)))) AS checksum,
       sum(cityHash64(amount_minor - fee_minor, reference)) AS content,
       sumIf(cityHash64(amount_minor, description), reference = '' AND description != '') AS wording
FROM (${lines})
GROUP BY id, day ORDER BY day, id

-- name days: postgres
SELECT import_id, stored, day, line_count, total_minor, checksum, imported_at
FROM standing_imports JOIN bank_days USING (import_id) WHERE bank_id = %(bank)s::integer ORDER BY day, import_id

-- name load_lines: clickhouse
INSERT INTO finance.bank_lines
SELECT {entity:String}, {bank:String}, * FROM (${reconcile/statements/stored_lines}) WHERE day BETWEEN {first_day:Date} AND {last_day:Date}

-- name swapped: clickhouse
SELECT count() AS row_count FROM finance.${table} WHERE _partition_value = {partition:Tuple(String, UInt32, String)}
