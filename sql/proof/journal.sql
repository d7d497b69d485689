-- name 1b_copy_count: clickhouse
SELECT count() AS copies FROM finance.journal_entries WHERE ${proof/digests/in_section}

-- name 1b_disagreeing_copies: clickhouse
-- In the table's own order, so that it streams. Copies that differ in date or instant fall to 1c or 1d.
SELECT tx_id, line_no
FROM finance.journal_entries
WHERE ${proof/digests/in_section}
GROUP BY accounting_date, event_ts, tx_id, line_no
HAVING min(${proof/digests/line_hash}) != max(${proof/digests/line_hash})
LIMIT 50
SETTINGS optimize_aggregation_in_order = 1

-- name read_back: clickhouse
SELECT count() AS line_count, sum(${proof/digests/line_hash}) AS checksum
FROM finance.journal_entries WHERE ${proof/digests/in_section}

-- name sealed_section: postgres
-- A month that was reopened may have other payments than those that it was sealed with.
SELECT sealed
FROM (
    SELECT entity_id, period, seal_hash, basis FROM seals
    WHERE entity_id = %(entity)s AND period = %(period)s ORDER BY revision DESC LIMIT 1
) AS latest
JOIN accounting_periods USING (entity_id, period)
JOIN sealed_documents ON sha256 = seal_hash
CROSS JOIN jsonb_array_elements(content::jsonb -> 'sections') AS sealed
WHERE sealed ->> 'name' = %(name)s
  AND (%(name)s NOT LIKE '%%-OPERATION' OR basis ->> 'frozen_at' = extract(epoch FROM frozen_at)::text)
