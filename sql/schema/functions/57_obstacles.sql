-- What a month's vouchers and seal must wait for, as a message; null when nothing.
CREATE OR REPLACE FUNCTION close_obstacle(p_entity text, p_period integer) RETURNS jsonb STABLE
RETURN coalesce(
    restore_obstacle(),
    (SELECT message('{month} is not frozen yet.', jsonb_build_object('month', period_label(period)),
                    command => 'Run its period_cutoff first.', desk => 'Request its close.')
     FROM accounting_periods WHERE entity_id = p_entity AND period = p_period AND status = 'OPEN'),
    (SELECT message('{count} voucher(s) that people prepared wait for a decision, the first being {id} ({name}, by {preparer}).',
                    jsonb_build_object('count', count(*) OVER (), 'id', tx_id, 'name', name, 'preparer', prepared_by),
                    command => 'An approver other than the preparer runs `finance voucher approve ID --as USER`, or `voucher reject`.',
                    desk => 'An approver other than the preparer approves or rejects each.')
     FROM journal_vouchers WHERE entity_id = p_entity AND period <= p_period AND status = 'WAITING' AND NOT generated
     ORDER BY position LIMIT 1),
    (SELECT message('{entity} was adopted, and its earlier vouchers may not be in these books. Import its opening balances and '
                    'adjustments.', jsonb_build_object('entity', p_entity),
                    command => 'When all are in, or if there are none, an approver says so on the month''s page, or with '
                               '`finance adoption confirm --entity {entity} --as USER`.',
                    desk => 'When all are in, or if there are none, an approver says so on the month''s page.')
     WHERE awaits_earlier_vouchers(p_entity)),
    (SELECT message('{month} must be sealed first.', jsonb_build_object('month', period_label(min(period))))
     FROM month_states(p_entity, p_period - 1) WHERE NOT is_current HAVING count(*) > 0));

GRANT EXECUTE ON FUNCTION close_obstacle TO finance_reader;
