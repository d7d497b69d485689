SELECT currency, day, exchange_rate(currency, %(quote)s, 'official', day) AS rate
FROM unnest(%(currencies)s::text[], %(days)s::date[]) AS wanted (currency, day)
