-- The statements' lines, and the confirmations that no statement has yet.
SELECT ${bank/line_columns} FROM finance.bank_lines
WHERE entity_id = {entity:String} AND bank_id IN ({bank:String}, {confirmed:String})
  AND day BETWEEN {first_day:Date} AND {last_day:Date}
