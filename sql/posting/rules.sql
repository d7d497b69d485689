-- name save_rules: postgres
-- A rule that is already in force from that day with those parts gets no new version.
INSERT INTO posting_rules
SELECT %(entity)s, rule,
       row_number() OVER (PARTITION BY rule ORDER BY valid_from)
           + (SELECT count(*) FROM posting_rules r WHERE r.entity_id = %(entity)s AND r.rule = given.rule),
       valid_from, parts, %(import_id)s::bigint
FROM jsonb_to_recordset(%(rules)s) AS given (rule text, valid_from date, parts jsonb)
WHERE parts IS DISTINCT FROM (
    SELECT parts FROM posting_rules r WHERE (r.entity_id, r.rule, r.valid_from) = (%(entity)s, given.rule, given.valid_from)
    ORDER BY version DESC LIMIT 1)

-- name rules: postgres
SELECT rule, version, valid_from, part, kind, account, percent, fixed_minor, currency, base
FROM (SELECT DISTINCT ON (rule, valid_from) * FROM posting_rules WHERE entity_id = %(entity)s
      ORDER BY rule, valid_from, version DESC) AS latest,
     ROWS FROM (jsonb_to_recordset(parts)
         AS (part text, kind text, account text, percent numeric, fixed_minor bigint, currency text, base text)) WITH ORDINALITY
ORDER BY rule, valid_from DESC, ordinality
