-- name section_inputs: postgres
-- For each section: what Postgres says it must hold, what it was last proved to hold, and its seal.
SELECT given.period, given.source, p.frozen_at,
       CASE WHEN given.source = 'OPERATION' THEN EXISTS (
           SELECT FROM (SELECT FROM transactions t
                        WHERE t.entity_id = %(entity)s AND t.accounting_date >= first_day(given.period)
                          AND t.accounting_date < first_day(next_period(given.period))
                        ORDER BY t.accounting_date LIMIT 1) AS one_row
       ) END AS has_transactions,
       CASE WHEN given.source = 'OPERATION' AND p.frozen_at IS NULL THEN (
           SELECT max((SELECT max(recorded_at) FROM transactions t
                       WHERE t.entity_id = %(entity)s AND t.accounting_date = first_day(given.period) + day))
           FROM generate_series(0, first_day(next_period(given.period)) - first_day(given.period) - 1) AS day
       ) END AS latest_change,
       (SELECT max(voucher_no) FROM journal_vouchers v
        WHERE v.source = given.source AND v.entity_id = %(entity)s AND period_of(v.accounting_date) = given.period
       ) AS last_voucher,
       s.inputs, s.parts, s.accounts, s.by_party, s.line_count, s.debit_minor, s.credit_minor, s.digest, s.salt,
       s.checksum, s.replica, s.busiest_day, s.horizon, s.unhashed_days
FROM unnest(%(periods)s::integer[], %(sources)s::text[]) AS given (period, source)
JOIN accounting_periods p ON p.entity_id = %(entity)s AND p.period = given.period
LEFT JOIN sections s ON s.entity_id = %(entity)s AND s.period = given.period AND s.source = given.source
