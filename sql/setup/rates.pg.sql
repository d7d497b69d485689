-- Newest first. Of the rates that start together, only the latest import's.
SELECT currency, quote, source, valid_from, valid_at, valid_to, trim_scale(rate) AS rate,
       coalesce(author, login) AS loaded_by, logged_at AS loaded_at
FROM (
    SELECT DISTINCT ON (valid_from, valid_at, currency, quote, source) *
    FROM (
        SELECT currency, quote, source, valid_from, NULL::timestamptz AS valid_at, valid_to, rate, import_id FROM fx_rates
        UNION ALL
        SELECT currency, quote, 'desk', valid_at::date, valid_at, NULL, rate, import_id FROM desk_quotes
    ) AS loaded
    WHERE %(currency)s IN ('', currency, quote) AND valid_from <= %(through)s
    ORDER BY valid_from DESC, valid_at DESC, currency, quote, source, import_id DESC
    LIMIT %(limit)s OFFSET %(offset)s
) AS latest
JOIN audit_log ON log_id = import_id
ORDER BY valid_from DESC, valid_at DESC, currency, quote, source
