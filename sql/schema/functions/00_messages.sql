-- A sentence with named places and their values, as `finance_assets/messages.py` reads it. The desk translates the
-- text, so it is a literal. A value may be another message. The remedy is worded for a command and for the desk.
CREATE OR REPLACE FUNCTION message(p_text text, p_values jsonb DEFAULT '{}', command text DEFAULT NULL, desk text DEFAULT '')
RETURNS jsonb IMMUTABLE PARALLEL SAFE
RETURN jsonb_build_object('text', p_text, 'values', p_values,
                          'remedy', CASE WHEN command IS NOT NULL THEN jsonb_build_array(command, desk) END);

-- A message's value that its reader writes in their own way: a day, and an amount in major units.
CREATE OR REPLACE FUNCTION day_value(p_day date) RETURNS jsonb STABLE PARALLEL SAFE RETURN jsonb_build_object('date', p_day);

CREATE OR REPLACE FUNCTION amount_value(p_minor numeric, p_currency text) RETURNS jsonb STABLE
RETURN (SELECT jsonb_build_object('decimal', (p_minor || 'e-' || coalesce(min(minor_units), 0))::numeric::text)
        FROM currencies WHERE code = p_currency);

-- In English, with the command's remedy.
CREATE OR REPLACE FUNCTION worded(p_message jsonb) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    sentence text := concat_ws(CASE WHEN p_message ->> 'text' LIKE '%.' THEN ' ' ELSE '; ' END,
                               p_message ->> 'text', p_message #>> '{remedy,0}');
BEGIN
    -- In one pass, so that braces in a value stay text.
    RETURN (
        SELECT string_agg(coalesce(part[2], CASE WHEN value ? 'text' AND jsonb_typeof(value) = 'object' THEN worded(value)
                                                 ELSE coalesce(value ->> 'decimal', value ->> 'date', value #>> '{}') END), '' ORDER BY place)
        FROM regexp_matches(sentence, '\{(\w+)\}|(\{|[^{]+)', 'g') WITH ORDINALITY AS parts (part, place),
             LATERAL (SELECT p_message -> 'values' -> part[1] AS value) AS given);
END $$;

-- Any client reads the English. The product's own reads the detail, to word it for its reader.
CREATE OR REPLACE FUNCTION refuse(p_message jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = worded(p_message), DETAIL = p_message::text;
END $$;

GRANT EXECUTE ON FUNCTION message, day_value, worded, refuse(jsonb) TO finance_reader;
