INSERT INTO ${into}
SELECT entity_id, period, bank_id, if(rule = '' AND ${bank/decision} = 0, netted.rule_5, rule), side, ${bank/item_columns}
FROM (SELECT *, ${bank/own_line} AS line FROM ${items}) AS items
LEFT JOIN (SELECT id, line_no AS line, rule_5 FROM (${bank/rule_5_amount}) WHERE rule_5 != 'held') AS netted USING (id, line)
