-- Control 0b then reads a row for each account, however many parties there are.
ALTER TABLE finance.positions
    ADD PROJECTION IF NOT EXISTS by_account (
        SELECT entity_id, period, source, account, cost_center, currency,
               sum(amount_minor), sum(debit_lcy_minor), sum(credit_lcy_minor)
        GROUP BY entity_id, period, source, account, cost_center, currency),
    MODIFY SETTING lightweight_mutation_projection_mode = 'rebuild'
