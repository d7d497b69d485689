SELECT e.entity_id AS entity, waiting.vouchers AS waiting_vouchers,
       coalesce(extract(epoch FROM now() - waiting.since), 0) AS oldest_waiting_voucher_age_seconds,
       extract(epoch FROM now() - sealed.latest) AS last_seal_age_seconds,
       greatest(extract(epoch FROM now() - due.cutoff_at), 0) AS unsealed_past_cutoff_seconds
FROM entities e
CROSS JOIN LATERAL (
    SELECT count(*), min(prepared_at) FROM journal_vouchers WHERE entity_id = e.entity_id AND status = 'WAITING'
) AS waiting (vouchers, since)
CROSS JOIN LATERAL (
    SELECT max(sealed_at), max(period) FROM seals WHERE entity_id = e.entity_id
) AS sealed (latest, period)
LEFT JOIN accounting_periods due
    ON due.entity_id = e.entity_id AND due.period = coalesce(next_period(sealed.period), e.first_period)
