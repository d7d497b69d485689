-- Statements and controls add up a month's balances. With these they read a row for each account or day, however many
-- leaves there are. Changes no part: an older one is read whole.
ALTER TABLE finance.daily_balances
    ADD PROJECTION IF NOT EXISTS by_account (
        SELECT entity_id, period, source, account, cost_center, currency,
               sum(debit_minor), sum(credit_minor), sum(debit_lcy_minor), sum(credit_lcy_minor)
        GROUP BY entity_id, period, source, account, cost_center, currency),
    ADD PROJECTION IF NOT EXISTS by_day (
        SELECT entity_id, period, source, accounting_date, voucher_id, currency,
               sum(debit_minor), sum(credit_minor), sum(debit_lcy_minor), sum(credit_lcy_minor)
        GROUP BY entity_id, period, source, accounting_date, voucher_id, currency),
    MODIFY SETTING lightweight_mutation_projection_mode = 'rebuild'
