SELECT currency, day, c.*
FROM unnest(%(currencies)s::text[], %(days)s::date[]) AS wanted (currency, day), comparable_rate(currency, %(quote)s, day) AS c
