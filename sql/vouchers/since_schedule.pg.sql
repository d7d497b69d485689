-- Of these vouchers, those that were posted once a schedule had taken effect: by its first voucher, or by a seal
-- that found nothing to book. A reversal goes with the voucher that it undoes. The months are those that the schedule spans.
WITH RECURSIVE took_effect AS (
    SELECT min(posted_at) AS instant FROM journal_vouchers
    WHERE entity_id = %(entity)s AND period BETWEEN %(first)s AND %(last)s AND source = %(source)s AND status = 'POSTED'
      AND notes @> jsonb_build_array(jsonb_build_array('totals', jsonb_build_array(jsonb_build_array(
          jsonb_build_array('account', %(credit)s::text)))))
    UNION ALL
    SELECT min(sealed_at) FROM seals l
    WHERE entity_id = %(entity)s AND period BETWEEN %(first)s AND %(last)s AND (
        -- The rows as they stood at that seal: one that was replaced or had ended was not in force.
        SELECT coalesce(s.last_period >= l.period, true) FROM (
            SELECT DISTINCT ON (name) schedules.* FROM schedules JOIN audit_log ON log_id = import_id
            WHERE schedules.entity_id = l.entity_id AND logged_at < l.sealed_at ORDER BY name, import_id DESC
        ) AS s
        WHERE (s.kind, s.credit) = (%(kind)s, %(credit)s) AND s.first_period <= l.period
        ORDER BY s.first_period DESC LIMIT 1)
), origins AS (
    SELECT tx_id, reverses, posted_at FROM journal_vouchers WHERE tx_id = ANY (%(ids)s::uuid[])
    UNION ALL
    SELECT o.tx_id, v.reverses, v.posted_at FROM origins o JOIN journal_vouchers v ON v.tx_id = o.reverses
)
SELECT tx_id FROM origins WHERE reverses IS NULL AND posted_at > (SELECT min(instant) FROM took_effect)
