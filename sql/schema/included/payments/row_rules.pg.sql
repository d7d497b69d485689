-- The guard's rules that need nothing but the row, as branches of a CASE.
WHEN status NOT IN ('CONFIRMED', 'PENDING', 'REJECTED') THEN 'its status is not PENDING, CONFIRMED or REJECTED'
WHEN least(amount_minor, amount_lcy_minor) < 1 OR greatest(amount_minor, amount_lcy_minor) > 1000000000000000000
    THEN 'amounts go from 1 to 10^18 minor units'
WHEN event_ts NOT BETWEEN '1970-01-01Z' AND now() + interval '8784 hours'
    THEN 'its event_ts is before 1970 or more than a year ahead'
WHEN debit_account = credit_account AND coalesce(credit_counterparty_id, 0) IN (0, counterparty_id)
    THEN 'both sides are the same account and the same party'
WHEN octet_length(concat(channel, tx_type, cost_center, reference)) > 1000
    THEN 'channel, tx_type, cost_center and reference hold at most 1,000 bytes together'
