SELECT sealed
FROM (
    SELECT seal_hash FROM seals
    WHERE entity_id = %(entity)s AND period = %(period)s ORDER BY revision DESC LIMIT 1
) AS latest
JOIN sealed_documents ON sha256 = seal_hash
CROSS JOIN jsonb_array_elements(content::jsonb -> 'sections') AS sealed
WHERE sealed ->> 'name' = %(name)s
