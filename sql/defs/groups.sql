-- name changes: postgres
-- Whatever a group's seal rests on is logged when it changes, or is an archive. Rows are counted, since
-- transactions may commit in any order.
SELECT (SELECT count(*) FROM audit_log WHERE action <> 'transactions imported')
       + (SELECT count(*) FROM archives) + (SELECT count(*) FROM input_changes) AS count

-- name last_rates: postgres
-- Of any currency that a month may need. A quote of the week after can show that the last one reaches the month's end.
SELECT max(import_id) AS import_id FROM fx_rates WHERE valid_from <= %(through)s::date + 7
