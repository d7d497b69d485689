INSERT INTO ${into}
SELECT entity_id, period, bank_id, if(
    ${bank/is_free} AND (${bank/item_id} IN {cleared:Array(String)}
        OR kind = 'fee' AND concat(toString(id), toString(toYYYYMM(day)), upper(payout)) IN {parts:Array(String)}),
    'fees', rule), side, ${bank/item_columns}
FROM ${items}
