-- Each rule_N is the rule that has cleared an item by that step; empty while none has.
INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {bank:String}, if(rule_6 = 'held', '', rule_6), side, ${bank/item_columns}
FROM (${bank/rule_6_opening})
