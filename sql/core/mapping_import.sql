-- name save_rows: postgres
-- A row with no line is removed.
WITH given AS (SELECT * FROM jsonb_to_recordset(%(rows)s) AS given (scheme text, account text, line text)),
removed AS (
    DELETE FROM account_mappings
    WHERE chart = %(chart)s AND (scheme, account) IN (SELECT scheme, account FROM given WHERE line IS NULL)
)
INSERT INTO account_mappings (chart, scheme, account, line)
SELECT %(chart)s, scheme, account, line FROM given WHERE line IS NOT NULL
ON CONFLICT (chart, account, scheme) DO UPDATE SET line = excluded.line
