-- A restatement corrects a finalised month by an ordinary voucher in a later one (docs/restating.md).

-- Why nothing of this day can be restated; null when it can.
CREATE OR REPLACE FUNCTION restating_fault(p_entity text, p_day date) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE (SELECT status = 'CLOSED' FROM accounting_periods WHERE entity_id = p_entity AND period = period_of(p_day))
        WHEN true THEN NULL
        WHEN false THEN message(
            '{month} of {entity} is not finalised, so it takes an ordinary entry',
            jsonb_build_object('month', period_label(period_of(p_day)), 'entity', p_entity))
        ELSE date_fault(p_entity, p_day, true)
    END;
END $$;

-- As earlier_voucher, by the entry's own name and date: the day on which it would be booked moves with each sign-off.
CREATE OR REPLACE FUNCTION earlier_restatement(p_entity text, p_name text, p_day date, p_content_key text)
RETURNS TABLE (tx_id uuid, is_repeat boolean) STABLE
BEGIN ATOMIC
    SELECT v.tx_id, v.content_key = p_content_key
    FROM restatements s, LATERAL (SELECT * FROM journal_vouchers WHERE journal_vouchers.tx_id = s.tx_id OFFSET 0) AS v
    WHERE (s.entity_id, s.dated, s.name) = (p_entity, p_day, p_name) AND v.content_key IS NOT NULL AND v.status <> 'REJECTED'
      AND (v.content_key = p_content_key
           OR NOT EXISTS (SELECT FROM journal_vouchers r WHERE r.reverses = v.tx_id AND r.status = 'POSTED' OFFSET 0))
    UNION ALL
    SELECT * FROM earlier_voucher(p_entity, 'MANUAL', p_name, p_day, p_content_key)
    ORDER BY 2 DESC LIMIT 1;
END;

-- Books an entry, as it was written, on a later day. Results of an earlier fiscal year go to retained earnings.
CREATE OR REPLACE FUNCTION record_restatement(
    p_entity entities, p_written voucher_draft, p_name text, p_day date, p_reverses uuid
) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    to_year_end interval := make_interval(months => 12 - p_entity.year_end_month);
    closed_accounts text[] := ARRAY(
        SELECT code FROM chart_of_accounts
        WHERE chart = p_entity.chart AND type IN ('income', 'expense') AND code IN (SELECT account FROM unnest(p_written.lines))
          AND date_part('year', p_written.date + to_year_end) < date_part('year', p_day + to_year_end));
    retained text := (SELECT code FROM chart_of_accounts WHERE chart = p_entity.chart AND 'retained_earnings' = ANY (roles));
    fault jsonb;
    id uuid;
BEGIN
    SELECT cause INTO fault FROM (
        SELECT restating_fault(p_entity.entity_id, p_written.date)
        UNION ALL
        SELECT admit_posting(p_entity.entity_id, account, currency) FROM unnest(p_written.lines) GROUP BY account, currency
        UNION ALL
        SELECT message('it changes the result of an earlier year, and no account of the chart has the role retained_earnings')
        WHERE retained IS NULL AND cardinality(closed_accounts) > 0
        OFFSET 0
    ) AS judged (cause) WHERE cause IS NOT NULL LIMIT 1;
    IF FOUND THEN
        PERFORM refuse(message('Entry {entry} is refused: {cause}', jsonb_build_object('entry', p_written.name, 'cause', fault)));
    END IF;

    id := record_vouchers(p_entity, 'MANUAL', ARRAY[(p_name, p_day, p_written.content_key, ARRAY(
        SELECT (NULL, NULL, CASE WHEN is_closed THEN retained ELSE account END, cost_center, counterparty_id,
                CASE WHEN is_closed THEN p_entity.currency ELSE currency END,
                CASE WHEN is_closed THEN amount_lcy_minor ELSE amount_minor END, amount_lcy_minor, reference,
                -- So the digest that is approved and sealed covers the date and the account as they were written.
                CASE WHEN p_reverses IS NULL
                    THEN rtrim(format('Restates account %s on %s. %s', account, to_char(p_written.date, 'YYYY-MM-DD'), description))
                    ELSE description END,
                NULL)::voucher_lines
        FROM unnest(p_written.lines) WITH ORDINALITY, LATERAL (SELECT account = ANY (closed_accounts)) AS own (is_closed)
        ORDER BY ordinality))::voucher_draft], p_reverses);
    INSERT INTO restatements VALUES (id, p_entity.entity_id, p_written.name, p_written.date);
    INSERT INTO restated_lines SELECT id, ordinality, account, currency, amount_minor FROM unnest(p_written.lines) WITH ORDINALITY;
    RETURN id;
END $$;

-- p_entries is as for submit_vouchers, with dates in finalised months.
CREATE OR REPLACE FUNCTION submit_restatements(p_entity text, p_entries jsonb) RETURNS SETOF uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp SET enable_seqscan = off AS $$
DECLARE
    entity entities := lock_entity(p_entity);
    booked_on date := first_unfinalised_day(p_entity);
    written voucher_draft;
BEGIN
    PERFORM require_person('preparer');
    FOR written IN SELECT * FROM jsonb_populate_recordset(NULL::voucher_draft, p_entries) LOOP
        IF EXISTS (SELECT FROM earlier_restatement(p_entity, written.name, written.date, written.content_key)) THEN
            PERFORM refuse(message(
                'Entry {entry} of {day} is already recorded',
                jsonb_build_object('entry', written.name, 'day', day_value(written.date))));
        END IF;
        RETURN NEXT record_restatement(
            entity, written, format('Restatement of %s: %s', to_char(written.date, 'YYYY-MM-DD'), written.name), booked_on, NULL);
    END LOOP;
END $$;

-- The mirror image of the entry as it was written, and not of its voucher: a year may have ended in between.
CREATE OR REPLACE FUNCTION reverse_restatement(p_entity entities, p_original journal_vouchers, p_day date) RETURNS uuid
LANGUAGE plpgsql AS $$
BEGIN
    RETURN record_restatement(p_entity, (name, dated, NULL, ARRAY(
               SELECT (tx_id, line_no, w.account, cost_center, counterparty_id, w.currency, -w.amount_minor,
                       -amount_lcy_minor, reference, description, NULL)::voucher_lines
               FROM restated_lines w JOIN voucher_lines USING (tx_id, line_no) WHERE tx_id = p_original.tx_id ORDER BY line_no
           ))::voucher_draft, 'Reversal of ' || p_original.name, p_day, p_original.tx_id)
    FROM restatements WHERE tx_id = p_original.tx_id;
END $$;

GRANT EXECUTE ON FUNCTION restating_fault, earlier_restatement TO finance_reader;
GRANT EXECUTE ON FUNCTION submit_restatements TO finance_preparer;
