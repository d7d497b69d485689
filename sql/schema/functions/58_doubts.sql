-- What is unlikely though no control can call it wrong. A doubt is its kind and its facts; vouchers/doubts.py words it.
-- They are asked for just after an import, of which the statistics know nothing yet. A join of two large sets would be
-- planned as a loop in a loop, so these functions use groups and windows in its place.

-- The rate to hold an amount booked on a day against, and by what factor the amount may differ: the day's own
-- rate, or else the nearest within a month. No row without either.
CREATE OR REPLACE FUNCTION comparable_rate(p_currency text, p_quote text, p_day date)
RETURNS TABLE (rate numeric[], rate_day date, factor numeric) LANGUAGE plpgsql STABLE ROWS 1 AS $$
BEGIN
    RETURN QUERY SELECT own, p_day, 1.1 FROM exchange_rate(p_currency, p_quote, 'official', p_day) AS own WHERE own IS NOT NULL;
    IF FOUND THEN
        RETURN;
    END IF;
    factor := 1.25;
    FOR rate_day IN
        SELECT day FROM (
            SELECT * FROM days_quoted(p_currency, p_quote)
            UNION SELECT * FROM days_quoted(p_currency, 'USD') UNION SELECT * FROM days_quoted('USD', p_quote)
        ) AS quoted (day)
        WHERE day BETWEEN p_day - 31 AND p_day + 31 ORDER BY abs(day - p_day), day
    LOOP
        rate := exchange_rate(p_currency, p_quote, 'official', rate_day);
        IF rate IS NOT NULL THEN
            RETURN NEXT;
            RETURN;
        END IF;
    END LOOP;
END $$;

-- A quote behind a day's rate that is past a factor of 1.25 from the one before it. A run of wrong quotes agrees
-- with itself, so each is also held against the last of the month before, or else the first of its own month.
CREATE OR REPLACE FUNCTION rate_doubts(p_currency text, p_quote text, p_day date) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE ROWS 1 AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT ON (q.currency, q.quote) jsonb_build_object(
        'kind', 'rate_jumped', 'currency', q.currency, 'quote', q.quote, 'rate', ARRAY[q.rate, 1]::text[], 'day', q.valid_from,
        'earlier_rate', earlier_rate::text[], 'earlier_day', earlier_day)
    FROM unnest(quotes_behind(p_currency, p_quote, 'official', p_day)) AS q,
         unnest(ARRAY[
             (SELECT max(day) FROM days_quoted(q.currency, q.quote) AS day WHERE day < q.valid_from),
             coalesce((SELECT max(day) FROM days_quoted(q.currency, q.quote) AS day WHERE day < first_day(period_of(q.valid_from))),
                      (SELECT min(day) FROM days_quoted(q.currency, q.quote) AS day WHERE day < q.valid_from))
         ]) AS earlier_day,
         exchange_rate(q.currency, q.quote, 'official', earlier_day) AS earlier_rate
    WHERE q.rate * earlier_rate[2] NOT BETWEEN earlier_rate[1] / 1.25 AND earlier_rate[1] * 1.25
    ORDER BY q.currency, q.quote, earlier_day DESC;
END $$;

-- Each foreign line of people's vouchers, with what it comes to at a comparable rate. An opening line may stand at the
-- rate of the day it arose or at that of the opening, so it has a row for each. A reversal repeats amounts already approved.
CREATE OR REPLACE FUNCTION compared_lines(p_ids uuid[])
RETURNS TABLE (
    tx_id uuid, line_no integer, currency text, quote text, day date, amount_minor bigint, booked_minor bigint,
    rate numeric[], rate_day date, expected_minor numeric, is_far boolean
) STABLE
BEGIN ATOMIC
    WITH lines AS (
        SELECT line.* FROM unnest(p_ids) AS id, LATERAL (
            SELECT tx_id, line_no, l.currency, e.currency AS quote, day, amount_minor, amount_lcy_minor
            FROM (SELECT * FROM journal_vouchers WHERE tx_id = id OFFSET 0) AS v
                 JOIN entities e USING (entity_id) JOIN voucher_lines l USING (tx_id),
                 LATERAL (SELECT coalesce((SELECT dated FROM restatements s WHERE s.tx_id = id), v.accounting_date)
                          UNION SELECT (l.event_ts AT TIME ZONE e.timezone)::date) AS days (day)
            WHERE tx_id = id AND l.currency <> e.currency AND amount_minor <> 0 AND day IS NOT NULL AND v.reverses IS NULL
              -- What was bought before the books began stays at its own, older rate.
              AND NOT (v.kind = 'OPENING' AND EXISTS (
                  SELECT FROM chart_of_accounts a WHERE (a.chart, a.code) = (e.chart, l.account) AND a.monetary IS NOT TRUE))
            OFFSET 0  -- so that each voucher is read by its key
        ) AS line
    ), rates AS MATERIALIZED (
        SELECT wanted.*, c.*, 10::numeric ^ (own.minor_units - other.minor_units) AS scale
        FROM (
            SELECT currency, quote, day, array_agg(tx_id) AS ids, array_agg(line_no) AS numbers,
                   array_agg(amount_minor) AS amounts, array_agg(amount_lcy_minor) AS booked
            FROM lines GROUP BY currency, quote, day
        ) AS wanted
        JOIN currencies own ON own.code = quote JOIN currencies other ON other.code = currency
        LEFT JOIN comparable_rate(currency, quote, day) AS c ON true
    )
    SELECT tx_id, line_no, currency, quote, day, amount_minor, amount_lcy_minor, rate, rate_day, expected_minor,
           -- One minor unit either way is rounding.
           sign(amount_minor::numeric) * amount_lcy_minor NOT BETWEEN abs(expected_minor) / factor - 1 AND abs(expected_minor) * factor + 1
    FROM rates, unnest(ids, numbers, amounts, booked) AS line (tx_id, line_no, amount_minor, amount_lcy_minor),
         round(amount_minor * scale * rate[1] / rate[2]) AS expected_minor;
END;

-- People's entries that stand or may come to: neither rejected, nor reversed, nor themselves a reversal.
CREATE OR REPLACE VIEW standing_entries WITH (security_invoker) AS
SELECT tx_id, entity_id, accounting_date, kind, name, total_minor, status, position, prepared_at FROM journal_vouchers v
WHERE NOT generated AND status <> 'REJECTED' AND reverses IS NULL
  AND NOT EXISTS (SELECT FROM journal_vouchers r WHERE r.reverses = v.tx_id AND r.status = 'POSTED');

-- Of these vouchers, each that repeats one of another import, or is a second opening. The vouchers of one import are
-- prepared at one instant. Of two, the one that is posted comes first. Each bank line is booked once, however alike they are.
CREATE OR REPLACE FUNCTION repeated_entries(p_ids uuid[]) RETURNS TABLE (tx_id uuid, doubt jsonb)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    entity_ids text[];
    days date[];
    foreign_days date[];
BEGIN
    SELECT array_agg(DISTINCT entity_id), array_agg(DISTINCT accounting_date), array_agg(DISTINCT accounting_date) FILTER (
        WHERE EXISTS (SELECT FROM voucher_lines l WHERE l.tx_id = v.tx_id AND l.currency <> e.currency))
    INTO entity_ids, days, foreign_days
    FROM journal_vouchers v JOIN entities e USING (entity_id) WHERE tx_id = ANY (p_ids);
    RETURN QUERY
    WITH same_days AS (
        SELECT *, bool_or(tx_id = ANY (p_ids)) OVER peers AND min(prepared_at) OVER peers < max(prepared_at) OVER peers AS has_peer
        FROM standing_entries WHERE entity_id = ANY (entity_ids) AND accounting_date = ANY (days)
        -- A foreign entry has another total once its rate is corrected.
        WINDOW peers AS (PARTITION BY entity_id, accounting_date,
                         CASE WHEN accounting_date = ANY (foreign_days) THEN 0 ELSE total_minor END)
    ), alike AS (
        SELECT s.*, 'repeated' AS doubt, accounting_date || (
            SELECT md5(string_agg(line, E'\n' ORDER BY line COLLATE "C"))
            FROM voucher_lines l, concat_ws(
                E'\t', account, counterparty_id, currency, amount_minor, upper(trim(cost_center)), upper(trim(reference))) AS line
            WHERE l.tx_id = s.tx_id) AS likeness
        FROM same_days s WHERE has_peer
        UNION ALL
        SELECT s.*, 'second_opening', '' FROM same_days s WHERE kind = 'OPENING'
    ), ranked AS (
        SELECT tx_id, doubt, accounting_date, prepared_at,
               first_value(name) OVER twins AS first_name, first_value(prepared_at) OVER twins AS first_prepared_at
        FROM alike WINDOW twins AS (PARTITION BY entity_id, likeness ORDER BY status <> 'POSTED', position)
    )
    SELECT tx_id, jsonb_build_object(
        'kind', doubt, 'name', first_name, 'day', accounting_date, 'imported_on', (first_prepared_at AT TIME ZONE 'UTC')::date)
    FROM ranked
    WHERE tx_id = ANY (p_ids) AND prepared_at <> first_prepared_at
      AND tx_id NOT IN (SELECT voucher_id FROM bank_decisions WHERE voucher_id IS NOT NULL);
END $$;

-- Those of these vouchers that have doubts. While a person's waits they are worked out afresh, so they go with their cause.
CREATE OR REPLACE FUNCTION doubts_of(p_ids uuid[]) RETURNS TABLE (tx_id uuid, doubts jsonb)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE waiting uuid[] := ARRAY(SELECT tx_id FROM journal_vouchers WHERE tx_id = ANY (p_ids) AND status = 'WAITING' AND NOT generated);
BEGIN
    RETURN QUERY SELECT tx_id, doubts FROM journal_vouchers WHERE tx_id = ANY (p_ids) AND doubts IS NOT NULL;
    IF cardinality(waiting) = 0 THEN
        RETURN;
    END IF;
    RETURN QUERY
    WITH compared AS (SELECT * FROM compared_lines(waiting)), far AS (
        SELECT DISTINCT ON (tx_id, line_no) *, bool_and(is_far) OVER (PARTITION BY tx_id, line_no) AS is_far_from_each
        FROM compared WHERE rate IS NOT NULL ORDER BY tx_id, line_no, day
    ), jumps AS MATERIALIZED (
        SELECT ids, doubt
        FROM (SELECT currency, quote, day, array_agg(tx_id) AS ids FROM compared GROUP BY currency, quote, day) AS used,
             rate_doubts(currency, quote, day) AS doubt
    ), found AS (
        SELECT tx_id, doubt, 0 AS place FROM repeated_entries(waiting)
        UNION
        SELECT unnest(ids), doubt, 0 FROM jumps
        UNION ALL
        SELECT tx_id, jsonb_build_object(
                   'kind', 'line_off_rate', 'line', line_no, 'currency', currency, 'quote', quote, 'amount_minor', amount_minor,
                   'booked_minor', booked_minor, 'expected_minor', expected_minor, 'rate', rate::text[], 'day', rate_day),
               row_number() OVER (PARTITION BY tx_id ORDER BY line_no)
        FROM far WHERE is_far_from_each
    )
    SELECT tx_id, jsonb_agg(doubt ORDER BY place, doubt) FROM found WHERE place <= 200 GROUP BY tx_id;
END $$;

GRANT SELECT ON standing_entries TO finance_reader;
GRANT EXECUTE ON FUNCTION comparable_rate, rate_doubts, compared_lines, repeated_entries, doubts_of TO finance_reader;
