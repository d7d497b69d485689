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
