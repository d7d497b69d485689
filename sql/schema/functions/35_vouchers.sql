-- An opening comes first on its day, any other voucher last.
CREATE OR REPLACE FUNCTION voucher_instant(p_kind text, p_day date, p_timezone text) RETURNS timestamptz STABLE
    RETURN (p_day + CASE p_kind WHEN 'OPENING' THEN time '00:00' ELSE time '23:59:59.999999' END)
           AT TIME ZONE p_timezone;

-- An opening line may have arisen earlier than its voucher, though not before the dates that ClickHouse holds.
CREATE OR REPLACE FUNCTION line_instant(p_kind text, p_given timestamptz, p_vouchers timestamptz) RETURNS timestamptz IMMUTABLE
    RETURN CASE WHEN p_kind = 'OPENING' AND p_given < p_vouchers THEN greatest(p_given, '1970-01-03Z') ELSE p_vouchers END;

CREATE OR REPLACE FUNCTION sized(p_text text) RETURNS bytea STABLE
    RETURN int4send(octet_length(convert_to(p_text, 'UTF8'))) || convert_to(p_text, 'UTF8');

-- The collation leaves the planner no index but vouchers_by_name.
CREATE OR REPLACE FUNCTION vouchers_named(p_entity text, p_day date, p_name text)
RETURNS TABLE (tx_id uuid, kind text, content_key text, status text) STABLE
BEGIN ATOMIC
    SELECT tx_id, kind, content_key, status FROM journal_vouchers
    WHERE accounting_date = p_day AND entity_id COLLATE "C" = p_entity AND name = p_name;
END;

-- Records vouchers of the person logged in, and returns their ids in order. The digest is the seal's
-- (docs/seal.md), taken here so that an approval binds to these lines whatever client sent them.
CREATE OR REPLACE FUNCTION record_vouchers(p_entity entities, p_kind text, p_drafts voucher_draft[], p_reverses uuid)
RETURNS SETOF uuid LANGUAGE plpgsql AS $$
DECLARE
    section text := CASE p_kind WHEN 'MANUAL' THEN 'ADJUSTMENT' ELSE p_kind END;
    refused record;
BEGIN
    SELECT place, fault INTO refused FROM (
        SELECT ordinality, 1, CASE
            WHEN p_kind NOT IN ('MANUAL', 'OPENING') OR p_kind = 'OPENING' AND date <> first_day(p_entity.first_period)
                THEN message('a person prepares entries, and the opening balances of the first day')
            ELSE date_fault(p_entity.entity_id, date, true) END
        FROM unnest(p_drafts) WITH ORDINALITY
        UNION ALL
        SELECT min(ordinality), 2, admit_posting(p_entity.entity_id, account, currency)
        FROM unnest(p_drafts) WITH ORDINALITY, unnest(lines) AS line GROUP BY account, currency
        UNION ALL
        SELECT ordinality, 3, (
            SELECT CASE
                WHEN count(*) < 2 THEN message('it needs two lines or more')
                WHEN sum(amount_lcy_minor) <> 0 THEN message('its debits and credits differ')
                WHEN min(currency) = max(currency) AND sum(amount_minor) <> 0
                    THEN message('it does not balance in its own currency')
                WHEN bool_or(currency = p_entity.currency AND amount_minor <> amount_lcy_minor)
                    THEN message('a line in the functional currency has two different amounts')
            END FROM unnest(lines))
        FROM unnest(p_drafts) WITH ORDINALITY
        OFFSET 0  -- or the filter below would run each check twice
    ) AS judged (place, precedence, fault)
    WHERE fault IS NOT NULL ORDER BY place, precedence, worded(fault) LIMIT 1;
    IF FOUND THEN
        PERFORM refuse(message(
            'Entry {entry} is refused: {cause}',
            jsonb_build_object('entry', p_drafts[refused.place].name, 'cause', refused.fault)));
    END IF;

    RETURN QUERY WITH drafts AS (
        SELECT d.*, voucher_instant(p_kind, date, p_entity.timezone) AS instant,
               sized(p_entity.entity_id) || sized(section) || sized(to_char(date, 'YYYY-MM-DD')) AS heading,
               md5(jsonb_build_array(
                   p_entity.entity_id, date, name,
                   row_number() OVER (PARTITION BY date, name ORDER BY ordinality) - 1
                   + (SELECT count(*) FROM vouchers_named(p_entity.entity_id, d.date, d.name))
               )::text)::uuid AS id
        FROM unnest(p_drafts) WITH ORDINALITY AS d
    ), saved_lines AS (
        INSERT INTO voucher_lines
        SELECT id, line.ordinality, account, cost_center, counterparty_id, currency, amount_minor, amount_lcy_minor,
               reference, description, nullif(line_instant(p_kind, event_ts, instant), instant)
        FROM drafts, unnest(lines) WITH ORDINALITY AS line
    ), saved AS (
        INSERT INTO journal_vouchers (
            tx_id, entity_id, period, accounting_date, event_ts, kind, name, content_key, reverses, line_count,
            total_minor, digest)
        SELECT id, p_entity.entity_id, period_of(date), date, instant, p_kind, name, content_key, p_reverses, sums.*
        FROM drafts, LATERAL (
            SELECT sum(line_count), sum(total_minor), encode(sha256(sha256(string_agg(leaf, '' ORDER BY leaf))), 'hex')
            FROM (
                SELECT count(*) AS line_count, sum(greatest(amount_lcy_minor, 0)) AS total_minor, sha256(
                    heading || sized(account) || sized(cost_center) || sized(currency)
                    || string_agg(
                        int8send((extract(epoch FROM arose_at) * 1000000)::bigint) || uuid_send(id)
                        || int4send(line.ordinality::integer) || int8send(counterparty_id)
                        || int8send(greatest(amount_minor, 0)) || int8send(greatest(-amount_minor, 0))
                        || int8send(greatest(amount_lcy_minor, 0)) || int8send(greatest(-amount_lcy_minor, 0))
                        || sized(reference) || sized(description), '' ORDER BY arose_at, line.ordinality)
                ) AS leaf
                FROM unnest(lines) WITH ORDINALITY AS line, LATERAL (SELECT line_instant(p_kind, line.event_ts, instant)) AS own (arose_at)
                GROUP BY account, cost_center, currency, line.ordinality / 65536
            ) AS leaves
        ) AS sums
        ORDER BY ordinality
    )
    SELECT id FROM drafts ORDER BY ordinality;
END $$;

-- The voucher that an entry of this name and day repeats or conflicts with, if there is one.
CREATE OR REPLACE FUNCTION earlier_voucher(p_entity text, p_kind text, p_name text, p_day date, p_content_key text)
RETURNS TABLE (tx_id uuid, is_repeat boolean) STABLE
BEGIN ATOMIC
    SELECT v.tx_id, (v.kind, v.content_key) = (p_kind, p_content_key)
    FROM vouchers_named(p_entity, p_day, p_name) v
    WHERE v.content_key IS NOT NULL AND v.status <> 'REJECTED'
      AND ((v.kind, v.content_key) = (p_kind, p_content_key)
           OR NOT EXISTS (SELECT FROM journal_vouchers r WHERE r.reverses = v.tx_id AND r.status = 'POSTED' OFFSET 0))
    ORDER BY 2 DESC LIMIT 1;
END;

-- p_entries: [{"name", "date", "content_key", "lines": [the columns of voucher_lines]}].
-- The statistics know nothing of the vouchers that an import has added so far. Plans that trusted them
-- would scan the table for each entry.
CREATE OR REPLACE FUNCTION submit_vouchers(p_entity text, p_kind text, p_entries jsonb) RETURNS SETOF uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    entity entities := lock_entity(p_entity);
    drafts voucher_draft[];
    known record;
BEGIN
    PERFORM require_person('preparer');
    drafts := ARRAY(SELECT d FROM jsonb_populate_recordset(NULL::voucher_draft, p_entries) AS d);
    SELECT name, date INTO known FROM (
        SELECT name, date, content_key, ordinality, count(content_key) OVER (
            PARTITION BY date, name ORDER BY ordinality ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS namesakes
        FROM unnest(drafts) WITH ORDINALITY
    ) AS given
    WHERE namesakes > 0 OR EXISTS (SELECT FROM earlier_voucher(p_entity, p_kind, name, date, content_key))
    ORDER BY ordinality LIMIT 1;
    IF FOUND THEN
        PERFORM refuse(message(
            'Entry {entry} of {day} is already recorded',
            jsonb_build_object('entry', known.name, 'day', day_value(known.date))));
    END IF;
    RETURN QUERY SELECT * FROM record_vouchers(entity, p_kind, drafts, NULL);
END $$;

CREATE OR REPLACE FUNCTION first_unfinalised_day(p_entity text) RETURNS date STABLE
    RETURN (SELECT first_day(min(period)) FROM accounting_periods WHERE entity_id = p_entity AND status <> 'CLOSED');

-- Prepares the mirror image of a posted voucher, at its own functional amounts. Without a day, it
-- takes the voucher's, or the first day after the months that are CLOSED.
CREATE OR REPLACE FUNCTION reverse_voucher(p_id uuid, p_day date) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    entity entities := lock_entity((SELECT entity_id FROM journal_vouchers WHERE tx_id = p_id AND is_own(entity_id)));
    original journal_vouchers;
BEGIN
    PERFORM require_person('preparer');
    SELECT * INTO original FROM journal_vouchers WHERE tx_id = p_id;
    IF original.generated THEN
        PERFORM refuse(message(
            'Voucher {id} is generated. Correct what it was computed from and close again.', jsonb_build_object('id', p_id)));
    ELSIF original.status <> 'POSTED' THEN
        PERFORM refuse(message(
            'Voucher {id} is {status}. Only a posted voucher can be reversed.',
            jsonb_build_object('id', p_id, 'status', message(original.status))));
    ELSIF EXISTS (SELECT FROM journal_vouchers WHERE reverses = p_id AND status <> 'REJECTED') THEN
        PERFORM refuse(message(
            'Voucher {id} is already reversed, or its reversal waits for approval.', jsonb_build_object('id', p_id)));
    ELSIF p_day < original.accounting_date THEN
        PERFORM refuse(message(
            'A reversal cannot be dated before its voucher ({day}).',
            jsonb_build_object('day', day_value(original.accounting_date))));
    END IF;
    p_day := coalesce(p_day, greatest(original.accounting_date, first_unfinalised_day(entity.entity_id)));
    IF EXISTS (SELECT FROM restatements WHERE tx_id = p_id) THEN
        RETURN reverse_restatement(entity, original, p_day);
    END IF;
    RETURN record_vouchers(
        entity, CASE WHEN p_day = original.accounting_date THEN original.kind ELSE 'MANUAL' END,
        ARRAY[('Reversal of ' || original.name, p_day, NULL, ARRAY(
            SELECT (tx_id, line_no, account, cost_center, counterparty_id, currency, -amount_minor,
                    -amount_lcy_minor, reference, description, event_ts)::voucher_lines
            FROM voucher_lines WHERE tx_id = p_id ORDER BY line_no))::voucher_draft],
        p_id);
END $$;

GRANT EXECUTE ON FUNCTION voucher_instant, vouchers_named, earlier_voucher, first_unfinalised_day TO finance_reader;
GRANT EXECUTE ON FUNCTION submit_vouchers, reverse_voucher TO finance_preparer;
