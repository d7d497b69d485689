-- The pair's own rate on a day. One with no end holds until the next, for seven days at most. Where several cover
-- the day, the latest import corrects the others.
CREATE OR REPLACE FUNCTION quoted_rate(p_currency text, p_quote text, p_source text, p_day date) RETURNS numeric
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT trim_scale(rate) FROM (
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

-- {numerator, denominator}, so that an inverse or a cross rate is still rounded only once.
CREATE OR REPLACE FUNCTION exchange_rate(p_currency text, p_quote text, p_source text, p_day date) RETURNS numeric[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    rate numeric;
    to_usd numeric[];
    from_usd numeric[];
BEGIN
    rate := quoted_rate(p_currency, p_quote, p_source, p_day);
    IF rate IS NOT NULL THEN
        RETURN ARRAY[rate, 1];
    END IF;
    rate := quoted_rate(p_quote, p_currency, p_source, p_day);
    IF rate IS NOT NULL THEN
        RETURN ARRAY[1, rate];
    END IF;
    IF 'USD' IN (p_currency, p_quote) THEN
        RETURN NULL;
    END IF;
    to_usd := exchange_rate(p_currency, 'USD', p_source, p_day);
    from_usd := exchange_rate('USD', p_quote, p_source, p_day);
    IF to_usd IS NULL OR from_usd IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY[to_usd[1] * from_usd[1], to_usd[2] * from_usd[2]];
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

GRANT EXECUTE ON FUNCTION quoted_rate, exchange_rate, rate_at TO finance_reader;
