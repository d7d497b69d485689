-- What a month's vouchers and seal must wait for; null when nothing.
CREATE OR REPLACE FUNCTION close_obstacle(p_entity text, p_period integer) RETURNS text STABLE
RETURN coalesce(
    restore_obstacle(),
    (SELECT format('%s is not frozen yet. Run its period_cutoff first.', period_label(period))
     FROM accounting_periods WHERE entity_id = p_entity AND period = p_period AND status = 'OPEN'),
    (SELECT format('%s voucher(s) that people prepared wait for a decision, the first being %s. An approver '
                   'other than the preparer runs `finance voucher approve ID --as USER`, or `voucher reject`.',
                   count(*), (array_agg(format('%s (%s, by %s)', tx_id, name, prepared_by) ORDER BY position))[1])
     FROM journal_vouchers WHERE entity_id = p_entity AND period <= p_period AND status = 'WAITING' AND NOT generated
     HAVING count(*) > 0),
    (SELECT format('%1$s was adopted, and its earlier vouchers may not be in these books. Import its opening balances and '
                   'adjustments. When all are in, or if there are none, an approver says so on the month''s page, or with '
                   '`finance adoption confirm --entity %1$s --as USER`.', p_entity)
     WHERE awaits_earlier_vouchers(p_entity)),
    (SELECT format('%s must be sealed first.', period_label(min(period)))
     FROM month_states(p_entity, p_period - 1) WHERE NOT is_current HAVING count(*) > 0));

GRANT EXECUTE ON FUNCTION close_obstacle TO finance_reader;
