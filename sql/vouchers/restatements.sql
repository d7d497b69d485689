-- name as_written: postgres
SELECT tx_id, line_no, dated, w.account, a.name, w.currency, w.amount_minor,
       greatest(amount_lcy_minor, 0) AS debit_lcy_minor, greatest(-amount_lcy_minor, 0) AS credit_lcy_minor
FROM restatements JOIN entities e USING (entity_id) JOIN restated_lines w USING (tx_id)
JOIN chart_of_accounts a ON (a.chart, a.code) = (e.chart, w.account),
LATERAL (SELECT amount_lcy_minor FROM voucher_lines l WHERE (l.tx_id, l.line_no) = (w.tx_id, w.line_no) OFFSET 0) AS booked
WHERE tx_id = ANY (%(ids)s::uuid[])
ORDER BY tx_id, line_no

-- name posted: postgres
-- OFFSET 0, so that each voucher and line is read by its key: they may be millions, and restatements are few.
SELECT tx_id, dated, v.accounting_date, w.account, l.account AS booked_to, l.cost_center, l.counterparty_id,
       w.amount_minor, l.amount_lcy_minor
FROM restatements s JOIN restated_lines w USING (tx_id),
     LATERAL (SELECT accounting_date, period, voucher_no FROM journal_vouchers WHERE tx_id = s.tx_id OFFSET 0) AS v,
     LATERAL (SELECT account, cost_center, counterparty_id, amount_lcy_minor FROM voucher_lines
              WHERE (tx_id, line_no) = (w.tx_id, w.line_no) OFFSET 0) AS l
WHERE entity_id = %(entity)s
  AND v.voucher_no <= (%(numbers)s::bigint[])[array_position(%(periods)s::integer[], v.period)]
ORDER BY v.voucher_no, line_no
