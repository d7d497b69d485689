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
