-- How a leg that an application gives becomes the legs that are posted.

CREATE OR REPLACE FUNCTION checked_leg(p_leg jsonb, p_has_escrow boolean) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE fault text := CASE
    WHEN jsonb_typeof(p_leg) <> 'object' OR NOT p_leg ?& '{debit,credit,currency,amount_minor}'
        THEN 'it needs debit, credit, currency and amount_minor'
    WHEN p_leg - CASE WHEN p_has_escrow THEN 'release_to' ELSE 'debit' END - ARRAY[
            'debit', 'credit', 'currency', 'amount_minor', 'party', 'credit_party', 'event_ts', 'reference', 'cost_center',
            'tx_type', 'channel', 'account_id', 'debit_currency', 'credit_currency', 'amount_lcy_minor'] <> '{}'
        THEN 'it has a field that is unknown or out of place'
    WHEN p_leg ->> 'amount_lcy_minor' IS NOT NULL AND concat(p_leg ->> 'debit_currency', p_leg ->> 'credit_currency') = ''
        THEN 'amount_lcy_minor is what one side was settled for, so it needs debit_currency or credit_currency'
    WHEN p_leg ->> 'event_ts' !~ ':\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$' THEN 'event_ts needs a time and its zone'
END;
BEGIN
    IF fault IS NOT NULL THEN
        RAISE EXCEPTION 'Leg % is refused: %', CASE WHEN NOT has_card_number(p_leg::text) THEN p_leg END, fault;
    END IF;
    RETURN p_leg;
END $$;

-- The rate between minor units at an instant, as {numerator, denominator}, and the rate as it was quoted.
CREATE OR REPLACE FUNCTION functional_rate(
    p_entity entities, p_currency text, p_instant timestamptz, OUT minor numeric[], OUT rate numeric[], OUT source text
) LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF p_currency = p_entity.currency THEN
        minor := '{1,1}';
        RETURN;
    END IF;
    SELECT ARRAY[r.rate[1] * 10::numeric ^ own.minor_units, r.rate[2] * 10::numeric ^ other.minor_units], r.rate, r.source
    INTO minor, rate, source
    FROM rate_at(p_currency, p_entity.currency, p_instant, p_entity.timezone) AS r, currencies own, currencies other
    WHERE own.code = p_entity.currency AND other.code = p_currency;
    IF rate IS NULL THEN
        RAISE EXCEPTION 'There is no rate of % in % for %', p_currency, p_entity.currency, p_instant;
    END IF;
END $$;

-- A positive amount times a fraction, rounded once, half up.
CREATE OR REPLACE FUNCTION scaled(p_amount numeric, p_numerator numeric, p_denominator numeric) RETURNS bigint IMMUTABLE
    RETURN div(2 * p_amount * p_numerator + p_denominator, 2 * p_denominator);

CREATE OR REPLACE FUNCTION convert_leg(p_tx_id uuid, p_entity entities, p_currency text, p_amount bigint, p_instant timestamptz)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE found_rate record := functional_rate(p_entity, p_currency, p_instant);
BEGIN
    INSERT INTO leg_rates VALUES (p_tx_id, found_rate.rate, found_rate.source);
    RETURN scaled(p_amount, found_rate.minor[1], found_rate.minor[2]);
END $$;

-- The legs of a rule. One into escrow names, as release_to, the account that it is meant for.
CREATE OR REPLACE FUNCTION rule_legs(p_entity entities, p_leg jsonb, p_instant timestamptz) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_rule posting_rules;
    part record;
    share record;
    rest bigint := p_leg ->> 'amount_minor';
    amounts jsonb := jsonb_build_object('amount', rest);
    amount bigint;
    leg jsonb := p_leg - '{rule,split}'::text[];
    escrow jsonb := '{}';
BEGIN
    SELECT * INTO found_rule FROM posting_rules
    WHERE entity_id = p_entity.entity_id AND rule = p_leg ->> 'rule' AND valid_from <= (p_instant AT TIME ZONE p_entity.timezone)::date
    ORDER BY valid_from DESC, version DESC LIMIT 1;
    IF NOT FOUND THEN
        PERFORM refuse(message(
            '{entity} has no rule named {rule} that is valid at {instant}',
            jsonb_build_object('entity', p_entity.entity_id, 'rule', p_leg ->> 'rule', 'instant', p_instant::text)));
    ELSIF (rest > 0) IS NOT TRUE THEN
        PERFORM refuse(message('A rule needs an amount_minor above 0'));
    ELSIF p_leg ->> 'amount_lcy_minor' IS NOT NULL THEN
        RAISE EXCEPTION 'A rule converts each of its parts, so it takes no amount_lcy_minor';
    ELSIF found_rule.parts @> '[{"kind": "escrow"}]' AND p_leg ->> 'credit_currency' <> '' THEN
        RAISE EXCEPTION 'Rule % keeps the leg''s own currency in escrow, so it takes no credit_currency', found_rule.rule;
    ELSIF found_rule.parts @? '$[*] ? (@.kind == "withheld" || @.kind == "recoverable")'
        AND (p_leg ? 'split' OR found_rule.parts @> '[{"kind": "escrow"}]') THEN
        PERFORM refuse(message(
            'Rule {rule} withholds or recovers a part, so it takes no split or escrow. Post a leg for each payee',
            jsonb_build_object('rule', found_rule.rule)));
    END IF;
    leg := leg || jsonb_build_object('channel', concat_ws(' ', leg ->> 'channel', found_rule.rule, 'v' || found_rule.version));
    FOR part IN
        SELECT * FROM jsonb_to_recordset(found_rule.parts)
            AS (part text, kind text, account text, percent numeric, fixed_minor bigint, currency text, base text)
    LOOP
        IF part.kind = 'escrow' THEN
            escrow := jsonb_build_object('credit', part.account, 'release_to', leg -> 'credit');
            CONTINUE;
        ELSIF part.fixed_minor > 0 AND part.currency <> leg ->> 'currency' THEN
            PERFORM refuse(message(
                'Rule {rule} charges {part} in {charged_in}, so it takes no {currency}',
                jsonb_build_object('rule', found_rule.rule, 'part', part.part, 'charged_in', part.currency, 'currency', leg ->> 'currency')));
        END IF;
        amount := scaled((amounts ->> part.base)::bigint, part.percent, 100) + part.fixed_minor;
        amounts := amounts || jsonb_build_object(part.part, amount);
        rest := rest - CASE WHEN part.kind IN ('added', 'recoverable') THEN 0 ELSE amount END;
        CONTINUE WHEN amount = 0;
        RETURN NEXT CASE WHEN part.kind = 'added' AND leg ? 'party' THEN leg - 'credit_party' ELSE leg END || jsonb_build_object(
            CASE WHEN part.kind IN ('withheld', 'recoverable') THEN 'debit' ELSE 'credit' END, part.account,
            'amount_minor', amount, 'tx_type', part.part);
    END LOOP;
    IF rest < 0 THEN
        PERFORM refuse(message(
            'The parts of rule {rule} exceed the amount by {excess} {currency}',
            jsonb_build_object('rule', found_rule.rule, 'excess', amount_value(-rest, leg ->> 'currency'), 'currency', leg ->> 'currency')));
    END IF;
    -- Each share is the difference of two rounded running totals, so that together they are exactly the rest.
    FOR share IN
        SELECT party, weight, scaled(rest, sum(weight) OVER earlier, sum(weight) OVER ())
                              - scaled(rest, sum(weight) OVER earlier - weight, sum(weight) OVER ()) AS amount
        FROM ROWS FROM (jsonb_to_recordset(coalesce(
            nullif(p_leg -> 'split', '[]'), jsonb_build_array(jsonb_build_object('party', leg -> 'credit_party', 'share', 1))
        )) AS (party bigint, share numeric)) WITH ORDINALITY AS given (party, weight, place)
        WHERE weight > 0 AND (party > 0 OR NOT p_leg ? 'split') OR refuse('Each of a split needs a party and a share above 0')
        WINDOW earlier AS (ORDER BY place)
    LOOP
        CONTINUE WHEN share.amount = 0;
        RETURN NEXT leg || escrow || jsonb_build_object('amount_minor', share.amount, 'credit_party', share.party);
    END LOOP;
END $$;

-- Sold into a position account, and bought out of it, at the two currencies' rates of the instant.
CREATE OR REPLACE FUNCTION exchange_legs(p_entity entities, p_leg jsonb, p_instant timestamptz) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    sold numeric[] := (functional_rate(p_entity, p_leg ->> 'currency', p_instant)).minor;
    bought numeric[] := (functional_rate(p_entity, p_leg ->> 'exchange_to', p_instant)).minor;
    leg jsonb := '{"tx_type": "EXCHANGE"}' || (p_leg - '{exchange_to,through}'::text[]);
BEGIN
    IF p_leg ->> 'through' IS NULL OR p_leg -> 'currency' = p_leg -> 'exchange_to' THEN
        RAISE EXCEPTION 'An exchange needs two currencies, and its position account as `through`';
    ELSIF concat(p_leg ->> 'debit_currency', p_leg ->> 'credit_currency', p_leg ->> 'amount_lcy_minor') <> '' THEN
        RAISE EXCEPTION 'An exchange names its currencies as currency and exchange_to alone';
    END IF;
    RETURN NEXT leg - 'credit_party' || jsonb_build_object('credit', p_leg -> 'through');
    RETURN NEXT leg || jsonb_build_object(
        'debit', p_leg -> 'through', 'currency', p_leg -> 'exchange_to',
        'amount_minor', scaled((p_leg ->> 'amount_minor')::bigint, sold[1] * bought[2], sold[2] * bought[1]));
END $$;

CREATE OR REPLACE FUNCTION expanded_legs(p_entity entities, p_legs jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_agg(jsonb_strip_nulls(leg) ORDER BY place, part)
        FROM jsonb_array_elements(p_legs) WITH ORDINALITY AS given (raw, place),
             -- A side with no party of its own has the other's, also once the leg is cut in two.
             LATERAL (SELECT raw - '{party,credit_party}'::text[] || jsonb_strip_nulls(jsonb_build_object(
                 'party', coalesce(nullif((raw ->> 'party')::bigint, 0), nullif((raw ->> 'credit_party')::bigint, 0)),
                 'credit_party', nullif((raw ->> 'credit_party')::bigint, 0)))) AS named (source),
             coalesce((source ->> 'event_ts')::timestamptz, now()) AS instant,
             LATERAL (
                 SELECT * FROM rule_legs(p_entity, source, instant) WITH ORDINALITY WHERE source ? 'rule'
                 UNION ALL
                 SELECT * FROM exchange_legs(p_entity, source, instant) WITH ORDINALITY
                 WHERE source ? 'exchange_to' AND NOT source ? 'rule'
                 UNION ALL
                 SELECT source, 1 WHERE NOT source ?| '{rule,exchange_to}'
             ) AS made (leg, part)
        HAVING count(*) < 65536 OR refuse('An entry comes to at most 65,535 legs')
    );
END $$;

-- A dry run: the legs that post_entry would post.
CREATE OR REPLACE FUNCTION preview_entry(entity text, legs jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    RETURN expanded_legs(entity_in_any_case(entity), legs);
END $$;

GRANT EXECUTE ON FUNCTION preview_entry TO finance_application, finance_reader;
