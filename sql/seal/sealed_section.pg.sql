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
