-- A statement's lines beside the known ones. `label` is what tells lines of one day and amount apart: the reference,
-- or on the worded days the description's letters and digits, where all of those lines have some.
SELECT *, amount_minor - fee_minor AS net_minor, ${label} AS label
FROM (SELECT *, true AS is_given FROM (${bank/given_lines}) UNION ALL SELECT *, false FROM (${bank/known_lines}))
