SELECT account, currency, posting_fault(%(entity)s, account, currency) AS fault
FROM unnest(%(accounts)s::text[], %(currencies)s::text[]) AS given (account, currency)
