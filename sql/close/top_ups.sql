-- name between_accounts: clickhouse
-- What each of people's vouchers does to a schedule's two accounts, and what it moves between them: positive
-- where it debits the first. One that also has the aged account is a write-off.
SELECT voucher_id, any(period) AS booked_in, has(groupArray(account), {aged:String}) AS is_write_off,
       sumIf(debit_lcy_minor - credit_lcy_minor, account = {debit:String}) AS on_debit,
       sumIf(debit_lcy_minor - credit_lcy_minor, account = {credit:String}) AS on_credit,
       if(on_debit > 0, greatest(least(on_debit, -on_credit), 0), least(greatest(on_debit, -on_credit), 0)) AS moved_minor
FROM ${balances}
WHERE source = 'ADJUSTMENT' AND account IN ({debit:String}, {credit:String}, {aged:String})
GROUP BY voucher_id
HAVING on_debit != 0 OR on_credit != 0

-- name since_schedule: postgres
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
