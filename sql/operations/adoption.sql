-- name is_due: postgres
SELECT to_regclass('public.transactions') IS NOT NULL
       AND NOT EXISTS (SELECT FROM pg_proc WHERE proname = 'transaction_digest') AS is_due

-- name extent: postgres
SELECT pg_size_pretty(pg_total_relation_size('public.transactions')) AS size,
       ARRAY(SELECT pubname::text FROM pg_publication_tables
             WHERE (schemaname, tablename) = ('public', 'transactions') ORDER BY 1) AS publications

-- name guards: postgres
-- The triggers that go by the ledger's own periods.
SELECT tgname AS name FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgrelid = 'public.transactions'::regclass AND prosrc ~* '\maccounting_periods\M' ORDER BY 1

-- name row_rules: postgres
-- The guard's rules that need nothing but the row, as branches of a CASE.
WHEN status NOT IN ('CONFIRMED', 'PENDING', 'REJECTED') THEN 'its status is not PENDING, CONFIRMED or REJECTED'
WHEN least(amount_minor, amount_lcy_minor) < 1 OR greatest(amount_minor, amount_lcy_minor) > 1000000000000000000
    THEN 'amounts go from 1 to 10^18 minor units'
WHEN event_ts NOT BETWEEN '1970-01-01Z' AND now() + interval '8784 hours'
    THEN 'its event_ts is before 1970 or more than a year ahead'
WHEN debit_account = credit_account AND coalesce(credit_counterparty_id, 0) IN (0, counterparty_id)
    THEN 'both sides are the same account and the same party'
WHEN octet_length(concat(channel, tx_type, cost_center, reference)) > 1000
    THEN 'channel, tx_type, cost_center and reference hold at most 1,000 bytes together'

-- name rows_at_fault: postgres
-- One scan, by the rules that need no chart. No entity has named its functional currency yet, so that is
-- taken to be one in which most rows have equal amounts.
WITH alike AS (
    SELECT entity_id, currency, amount_minor <> amount_lcy_minor AS amounts_differ, CASE
               ${operations/adoption/row_rules}
               WHEN accounting_date NOT BETWEEN '1971-01-01' AND current_date + interval '1 year'
                   THEN 'it is dated before 1971 or more than a year ahead'
           END AS fault, count(*) AS row_count, min(tx_id::text COLLATE "C") AS example
    FROM transactions, (SELECT NULL::bigint, NULL::text) AS added (credit_counterparty_id, reference)
    GROUP BY 1, 2, 3, 4
), judged AS (
    SELECT entity_id, row_count, example, coalesce(fault, CASE
        WHEN amounts_differ AND 2 * sum(row_count) FILTER (WHERE NOT amounts_differ) OVER w > sum(row_count) OVER w
            THEN 'its two amounts differ, though ' || currency || ' seems to be the functional currency'
    END) AS fault
    FROM alike WINDOW w AS (PARTITION BY entity_id, currency)
)
SELECT entity_id, fault, sum(row_count) AS row_count, min(example) AS example
FROM judged WHERE fault IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2

-- name add_columns: clickhouse
-- Changes no part. Old rows read each as zero or empty.
ALTER TABLE finance.transactions
    ADD COLUMN IF NOT EXISTS credit_counterparty_id Int64,
    ADD COLUMN IF NOT EXISTS reference String,
    ADD COLUMN IF NOT EXISTS reverses_tx_id UUID,
    ADD COLUMN IF NOT EXISTS carried_from_tx_id UUID,
    ADD COLUMN IF NOT EXISTS recorded_at DateTime64(6, 'UTC'),
    ADD COLUMN IF NOT EXISTS debit_currency LowCardinality(String),
    ADD COLUMN IF NOT EXISTS credit_currency LowCardinality(String)

-- name add_columns: postgres
-- Old rows get what ClickHouse reads for a column that was added later: nothing, or the year 1970.
-- So both sides give them the same digest, and no row is sent again.
ALTER TABLE transactions
    ADD COLUMN recorded_at timestamptz NOT NULL DEFAULT 'epoch',
    ADD COLUMN credit_counterparty_id bigint,
    ADD COLUMN reference text,
    ADD COLUMN reverses_tx_id uuid,
    ADD COLUMN carried_from_tx_id uuid

-- name take_over: postgres
-- After the migrations: what they could not know of the ledger that they found.
DO $$
DECLARE granted record;
BEGIN
    CREATE OR REPLACE FUNCTION is_adopted() RETURNS boolean IMMUTABLE RETURN true;
    ALTER TYPE leg ALTER ATTRIBUTE debit TYPE bigint, ALTER ATTRIBUTE credit TYPE bigint;
    ALTER TABLE transactions
        ALTER recorded_at SET DEFAULT statement_timestamp(), ALTER event_ts SET DEFAULT now(),
        ALTER channel SET DEFAULT '', ALTER tx_type SET DEFAULT '', ALTER cost_center SET DEFAULT '',
        ALTER counterparty_id SET DEFAULT 0, ALTER idempotency_key DROP NOT NULL, ALTER account_id DROP NOT NULL;
    GRANT EXECUTE ON FUNCTION transaction_digest TO PUBLIC;  -- whoever writes a row computes its digest

    -- The amounts on record depend on these exponents, whatever ISO 4217 says.
    INSERT INTO currencies SELECT code, minor_units FROM before_adoption.currencies;
    INSERT INTO adopted_periods SELECT entity_id, period, status FROM before_adoption.accounting_periods;
    WITH alike AS (
        SELECT DISTINCT entity_id, period_of(accounting_date) AS period, debit_account, credit_account, currency,
                        status <> 'REJECTED' AS has_lines
        FROM transactions WHERE accounting_date BETWEEN '1971-01-01' AND '2099-12-31'
    ), months AS (
        INSERT INTO adopted_periods SELECT DISTINCT entity_id, period FROM alike ON CONFLICT DO NOTHING
    )
    INSERT INTO accounts_in_use
    SELECT DISTINCT entity_id, unnest(ARRAY[debit_account, credit_account]), currency FROM alike WHERE has_lines;

    -- Whoever read the ledger's own may read those that took their names.
    FOR granted IN
        SELECT relname, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS reader
        FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = 'before_adoption'::regnamespace AND relname IN ('currencies', 'accounting_periods')
          AND privilege_type = 'SELECT'
    LOOP
        EXECUTE format('GRANT SELECT ON public.%%I TO %%s', granted.relname, granted.reader);
    END LOOP;
    INSERT INTO audit_log (action) VALUES ('ledger adopted');
    ANALYZE transactions;
END $$

-- name names_taken: postgres
-- A table or a view is also a type.
SELECT typname AS name FROM pg_type WHERE typnamespace = 'public'::regnamespace AND typname = ANY (%(names)s)
UNION SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname = ANY (%(names)s)
UNION SELECT pubname FROM pg_publication WHERE pubname = ANY (%(names)s)
ORDER BY 1

-- name columns: clickhouse
SELECT name, type FROM system.columns WHERE database = 'finance' AND table = 'transactions'

-- name tables: clickhouse
SELECT name, engine, create_table_query AS definition, dependencies_table AS views
FROM system.tables WHERE database = 'finance' ORDER BY name

-- name adoption_columns: postgres
SELECT attname AS name, format_type(atttypid, NULL) AS type
FROM pg_attribute WHERE attrelid = 'public.transactions'::regclass AND attnum > 0 AND NOT attisdropped

-- name obstacles: postgres
SELECT format('%%s belongs to %%s: migrate as that role, or as a member of it', relname, relowner::regrole) AS obstacle
FROM pg_class
WHERE relnamespace = 'public'::regnamespace AND relname = ANY (%(tables)s) AND NOT pg_has_role(relowner, 'USAGE')
UNION ALL
-- A null would be hashed differently on the two sides, and a confirmed row cannot be mended later.
SELECT format('transactions.%%s may be null: fill it and SET NOT NULL', attname) FROM pg_attribute
WHERE attrelid = 'public.transactions'::regclass AND NOT attnotnull AND attname = ANY (%(required)s)
UNION ALL
SELECT format('the publication %%s names the columns or rows of transactions: publish the whole table', pubname)
FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
WHERE prrelid = 'public.transactions'::regclass AND (prattrs IS NOT NULL OR prqual IS NOT NULL)
UNION ALL
-- A slot keeps all the log of the rewrite until that commits, and a slot that is lost means a resync.
SELECT format('the rewrite could cost CDC its slot: raise max_slot_wal_keep_size to %%s', pg_size_pretty(needed))
FROM (SELECT 3 * pg_total_relation_size('public.transactions')) AS rewrite (needed)
WHERE pg_size_bytes(current_setting('max_slot_wal_keep_size')) BETWEEN 0 AND needed
  AND EXISTS (SELECT FROM pg_replication_slots)
UNION ALL
SELECT format('%%s of %%s is OPEN before a month that is not: months close in order', period, entity_id)
FROM accounting_periods p
WHERE status = 'OPEN'
  AND EXISTS (SELECT FROM accounting_periods WHERE entity_id = p.entity_id AND period > p.period AND status <> 'OPEN')
UNION ALL
-- Once adopted, they could be confirmed inside a frozen month.
SELECT format('%%s has %%s PENDING in months that are not OPEN, such as %%s: reject them',
              entity_id, count(*), min(tx_id::text))
FROM transactions t
WHERE status = 'PENDING' AND NOT EXISTS (
    SELECT FROM accounting_periods p
    WHERE (p.entity_id, p.period, p.status) = (t.entity_id, to_char(accounting_date, 'YYYYMM')::integer, 'OPEN'))
GROUP BY entity_id

-- name suspect_text: postgres
SELECT concat_ws('|', channel, tx_type, cost_center) AS words, min(tx_id::text) AS example
FROM transactions WHERE concat_ws('|', channel, tx_type, cost_center) ~ %(suspect)s GROUP BY 1 ORDER BY 2
