SELECT DISTINCT doubt
FROM unnest(%(currencies)s::text[], %(days)s::date[]) AS used (currency, day), rate_doubts(currency, %(quote)s, day) AS doubt
ORDER BY doubt
