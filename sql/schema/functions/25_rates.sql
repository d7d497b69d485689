-- The pair's own quote on a day. One with no end holds until the next, for seven days at most. Where several cover
-- the day, the latest import corrects the others.
CREATE OR REPLACE FUNCTION quote_of(p_currency text, p_quote text, p_source text, p_day date) RETURNS fx_rates
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT covering::fx_rates FROM (
            SELECT * FROM (
                SELECT * FROM fx_rates
                WHERE (currency, quote, source) = (p_currency, p_quote, p_source) AND valid_from BETWEEN p_day - 6 AND p_day
                ORDER BY valid_from DESC, import_id DESC LIMIT 1
            ) AS latest WHERE valid_to IS NULL
            UNION ALL
            SELECT * FROM fx_rates r
            WHERE (currency, quote, source) = (p_currency, p_quote, p_source)
              AND valid_from BETWEEN p_day - 366 AND p_day AND valid_to >= p_day
              AND import_id = (SELECT max(import_id) FROM fx_rates c
                               WHERE (c.currency, c.quote, c.source, c.valid_from) = (r.currency, r.quote, r.source, r.valid_from))
        ) AS covering
        ORDER BY import_id DESC, valid_from DESC
        LIMIT 1
    );
END $$;

-- The quotes that lead from one currency to the other: the pair's, its inverse's, or two through USD. Null without any.
CREATE OR REPLACE FUNCTION quotes_behind(p_currency text, p_quote text, p_source text, p_day date) RETURNS fx_rates[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    quoted fx_rates := coalesce(quote_of(p_currency, p_quote, p_source, p_day), quote_of(p_quote, p_currency, p_source, p_day));
    crossed fx_rates[];
BEGIN
    IF quoted.rate IS NOT NULL THEN
        RETURN ARRAY[quoted];
    ELSIF 'USD' NOT IN (p_currency, p_quote) THEN
        crossed := quotes_behind(p_currency, 'USD', p_source, p_day) || quotes_behind('USD', p_quote, p_source, p_day);
    END IF;
    RETURN CASE WHEN cardinality(crossed) = 2 THEN crossed END;
END $$;

-- {numerator, denominator}, so that an inverse or a cross rate is still rounded only once.
CREATE OR REPLACE FUNCTION exchange_rate(p_currency text, p_quote text, p_source text, p_day date) RETURNS numeric[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    quotes fx_rates[] := quotes_behind(p_currency, p_quote, p_source, p_day);
    quoted fx_rates;
    rate numeric[] := '{1,1}';
    held text := p_currency;
BEGIN
    IF quotes IS NULL THEN
        RETURN NULL;
    END IF;
    FOREACH quoted IN ARRAY quotes LOOP
        IF quoted.currency = held THEN
            rate[1] := rate[1] * trim_scale(quoted.rate);
            held := quoted.quote;
        ELSE
            rate[2] := rate[2] * trim_scale(quoted.rate);
            held := quoted.currency;
        END IF;
    END LOOP;
    RETURN rate;
END $$;

-- The days on which a pair was quoted officially, either way round.
CREATE OR REPLACE FUNCTION days_quoted(p_currency text, p_quote text) RETURNS SETOF date STABLE
BEGIN ATOMIC
    SELECT valid_from FROM fx_rates WHERE (currency, quote, source) = (p_currency, p_quote, 'official')
    UNION ALL
    SELECT valid_from FROM fx_rates WHERE (currency, quote, source) = (p_quote, p_currency, 'official');
END;

-- When a month-end's rate was quoted, and whether it is known to reach that day: the rates may simply have stopped
-- coming. A quote reaches over a weekend, to its valid_to, and to the next one if that comes within seven days.
CREATE OR REPLACE FUNCTION closing_quote(p_currency text, p_quote text, p_day date) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'quoted_on', coalesce(min(valid_from), (SELECT max(day) FROM days_quoted(p_currency, p_quote) AS day WHERE day <= p_day)),
            'reaches', coalesce(bool_and(
            valid_to IS NOT NULL
            OR NOT EXISTS (SELECT FROM generate_series(1, p_day - valid_from) AS n WHERE extract(isodow FROM valid_from + n) < 6)
            OR EXISTS (SELECT FROM days_quoted(currency, quote) AS later WHERE later > p_day AND later <= valid_from + 7)), false))
        FROM unnest(quotes_behind(p_currency, p_quote, 'official', p_day)));
END $$;

-- The rate of an instant: the desk's latest quote on that day, else the desk's rate for the day, else the
-- official one. The day is that of the zone.
CREATE OR REPLACE FUNCTION rate_at(p_currency text, p_quote text, p_instant timestamptz, p_timezone text, OUT rate numeric[], OUT source text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    day date := p_instant AT TIME ZONE p_timezone;
    midnight timestamptz := day::timestamp AT TIME ZONE p_timezone;
BEGIN
    SELECT quoted.rate INTO rate FROM (VALUES (p_currency, p_quote), (p_quote, p_currency)) AS pair (currency, quote),
    LATERAL (
        SELECT valid_at, CASE q.currency WHEN p_currency THEN ARRAY[q.rate, 1] ELSE ARRAY[1, q.rate] END AS rate
        FROM desk_quotes q WHERE (q.currency, q.quote) = (pair.currency, pair.quote) AND valid_at BETWEEN midnight AND p_instant
        ORDER BY valid_at DESC, import_id DESC LIMIT 1
    ) AS quoted ORDER BY valid_at DESC LIMIT 1;
    rate := coalesce(rate, exchange_rate(p_currency, p_quote, 'desk', day));
    source := CASE WHEN rate IS NULL THEN 'official' ELSE 'desk' END;
    rate := coalesce(rate, exchange_rate(p_currency, p_quote, 'official', day));
END $$;

GRANT EXECUTE ON FUNCTION quote_of, quotes_behind, exchange_rate, days_quoted, closing_quote, rate_at TO finance_reader;
