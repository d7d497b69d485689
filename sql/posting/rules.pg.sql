SELECT rule, version, valid_from, part, kind, account, percent, fixed_minor, currency, base
FROM (SELECT DISTINCT ON (rule, valid_from) * FROM posting_rules WHERE entity_id = %(entity)s
      ORDER BY rule, valid_from, version DESC) AS latest,
     ROWS FROM (jsonb_to_recordset(parts)
         AS (part text, kind text, account text, percent numeric, fixed_minor bigint, currency text, base text)) WITH ORDINALITY
ORDER BY rule, valid_from DESC, ordinality
