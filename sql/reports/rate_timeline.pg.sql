-- The rate from the start of each of those days, and from each desk quote in them.
SELECT currency, since, rate, source
FROM (
    SELECT currency, day::timestamp AT TIME ZONE %(timezone)s AS since
    FROM unnest(%(currency)s::text[], %(day)s::date[]) AS wanted (currency, day)
    UNION
    SELECT wanted.currency, valid_at
    FROM unnest(%(currency)s::text[], %(day)s::date[]) AS wanted (currency, day)
    JOIN desk_quotes q ON (q.currency, q.quote) IN ((wanted.currency, %(functional)s), (%(functional)s, wanted.currency))
     AND valid_at >= day::timestamp AT TIME ZONE %(timezone)s AND valid_at < (day + 1)::timestamp AT TIME ZONE %(timezone)s
) AS steps, rate_at(currency, %(functional)s, since, %(timezone)s)
