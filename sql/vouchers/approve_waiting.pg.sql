WITH chosen AS (
    SELECT tx_id, digest, entity_id AS entity, accounting_date AS date, source, generated FROM journal_vouchers
    WHERE entity_id = %(entity)s AND status = 'WAITING' AND prepared_by <> session_user
), approval AS MATERIALIZED (
    SELECT approve_vouchers(%(entity)s, array_agg(tx_id), array_agg(digest)) AS left_waiting FROM chosen HAVING count(*) > 0
)
SELECT entity, date, source, generated, count(*) AS vouchers FROM chosen
WHERE tx_id NOT IN (SELECT unnest(left_waiting) FROM approval)
GROUP BY entity, date, source, generated
