COPY (
    SELECT tx_id, line_no, entity_id, accounting_date, coalesce(l.event_ts, v.event_ts) AS event_ts, account,
           cost_center, counterparty_id, currency,
           greatest(amount_minor, 0) AS debit_minor, greatest(-amount_minor, 0) AS credit_minor,
           greatest(amount_lcy_minor, 0) AS debit_lcy_minor, greatest(-amount_lcy_minor, 0) AS credit_lcy_minor,
           reference, description, source, decided_by AS posted_by, posted_at
    FROM journal_vouchers v JOIN voucher_lines l USING (tx_id)
    WHERE source = %(source)s AND entity_id = %(entity)s AND period_of(accounting_date) = %(period)s
      AND voucher_no > %(after)s AND voucher_no <= %(through)s
) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *)
