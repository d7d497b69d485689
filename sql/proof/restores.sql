-- name known_seals: postgres
SELECT seal_hash, objects #>> '{seal.json,key}' AS key
FROM (
    SELECT entity_id, period, seal_hash FROM seals UNION ALL SELECT '_groups/' || group_id, period, seal_hash FROM group_seals
) AS sealed (folder, period, seal_hash) LEFT JOIN archives USING (seal_hash)
WHERE starts_with(folder || '/' || period_label(period) || '/', %(prefix)s)

-- name vouchers: clickhouse
SELECT tx_id, max(toUnixTimestamp64Micro(posted_at)) AS posted_us FROM finance.journal_entries
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
GROUP BY tx_id

-- name unknown_vouchers: postgres
-- As for payments, lines that share their instant with a posted voucher were copied from it, and not lost.
SELECT tx_id::text, posted_us > 0 AND timestamptz 'epoch' + posted_us * interval '1 microsecond' NOT IN (
           SELECT posted_at FROM journal_vouchers WHERE posted_at IS NOT NULL) AS is_lost
FROM unnest(%(ids)s::uuid[], %(instants)s::bigint[]) AS given (tx_id, posted_us)
WHERE NOT EXISTS (SELECT FROM journal_vouchers v WHERE v.tx_id = given.tx_id AND v.status = 'POSTED')
ORDER BY 1

-- name voucher_lines: clickhouse
SELECT tx_id, accounting_date, account, currency, debit_minor, credit_minor,
       abs(debit_lcy_minor - credit_lcy_minor) AS functional_minor, counterparty_id, cost_center, reference, description
FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
  AND toString(tx_id) IN {ids:Array(String)}
ORDER BY tx_id, line_no
