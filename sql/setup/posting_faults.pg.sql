SELECT * FROM posting_faults(%(entity)s, %(accounts)s::text[], %(currencies)s::text[])
