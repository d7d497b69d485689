-- No date more than a year ahead is accepted.
SELECT entity_id, period, status FROM accounting_periods
WHERE status <> 'CLOSED' AND period <= period_of(current_date + 400)
