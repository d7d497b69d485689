-- name select: postgres
SELECT tx_id AS id, voucher_no AS number, entity_id AS entity, period, kind, source, status, accounting_date AS date,
       v.name, e.currency, line_count, total_minor, digest, generated, reverses, prepared_by, prepared_at,
       decided_by, decided_at, reason, staged, notes
FROM journal_vouchers v JOIN entities e USING (entity_id)

-- name list: postgres
${vouchers/vouchers/select}
WHERE entity_id = coalesce(%(entity)s, entity_id) AND period = coalesce(%(period)s, period)
  AND status = coalesce(%(status)s, status)
ORDER BY position

-- name list_with_doubts: postgres
-- Doubts are found for all at once: equal entries would otherwise be compared again for each batch.
-- A full join is never planned as a loop in a loop, however stale the statistics.
WITH listed AS (SELECT *, row_number() OVER () AS place FROM (${vouchers/vouchers/list}) AS in_order)
SELECT listed.*, found.doubts FROM listed FULL JOIN doubts_of(ARRAY(SELECT id FROM listed)) AS found ON tx_id = id
ORDER BY place

-- name page: postgres
${vouchers/vouchers/select}
WHERE entity_id = coalesce(%(entity)s, entity_id) AND period = coalesce(%(period)s, period)
  AND status = coalesce(%(status)s, status)
ORDER BY position DESC LIMIT %(limit)s OFFSET %(offset)s

-- name generated: postgres
${vouchers/vouchers/select}
WHERE entity_id = %(entity)s AND period = %(period)s AND kind = %(kind)s AND generated
ORDER BY position

-- name by_id: postgres
${vouchers/vouchers/select} WHERE tx_id = %(id)s

-- name by_number: postgres
${vouchers/vouchers/select} WHERE entity_id = %(entity)s AND voucher_no = %(number)s

-- name staged_lines: clickhouse
SELECT line_no AS line, account, cost_center, counterparty_id AS party, currency,
       debit_minor - credit_minor AS amount_minor, debit_lcy_minor, credit_lcy_minor
FROM (${seal/verify/stored_lines})
WHERE line_no <= {limit:UInt64}
ORDER BY line_no

-- name lines: postgres
SELECT line_no AS line, account, cost_center, counterparty_id AS party, currency, amount_minor,
       greatest(amount_lcy_minor, 0) AS debit_lcy_minor, greatest(-amount_lcy_minor, 0) AS credit_lcy_minor,
       reference, description, (event_ts AT TIME ZONE (SELECT timezone FROM entities WHERE entity_id = %(entity)s))::date AS arose_on
FROM voucher_lines WHERE tx_id = %(id)s ORDER BY line_no LIMIT %(limit)s

-- name approve_waiting: postgres
WITH chosen AS (
    SELECT tx_id, digest, entity_id AS entity, accounting_date AS date, source, generated FROM journal_vouchers
    WHERE entity_id = %(entity)s AND status = 'WAITING' AND prepared_by <> session_user
), approval AS MATERIALIZED (
    SELECT approve_vouchers(%(entity)s, array_agg(tx_id), array_agg(digest)) AS left_waiting FROM chosen HAVING count(*) > 0
)
SELECT entity, date, source, generated, count(*) AS vouchers FROM chosen
WHERE tx_id NOT IN (SELECT unnest(left_waiting) FROM approval)
GROUP BY entity, date, source, generated

-- name undoing: postgres
WITH RECURSIVE reversals AS MATERIALIZED (
    SELECT tx_id, reverses FROM journal_vouchers
    WHERE reverses IS NOT NULL AND status <> 'REJECTED' AND status || entity_id = 'POSTED' || %(entity)s
), chains AS (
    SELECT tx_id, true AS undoes FROM reversals r WHERE NOT EXISTS (SELECT FROM reversals o WHERE o.tx_id = r.reverses)
    UNION ALL
    SELECT r.tx_id, NOT undoes FROM chains JOIN reversals r ON r.reverses = chains.tx_id
)
SELECT tx_id FROM chains WHERE undoes
