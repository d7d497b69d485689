INSERT INTO ${into}
SELECT {entity:String}, {confirmed:String}, ${bank/line_columns} FROM ${lines}
WHERE bank_id IN ('covered', 'ahead') AND day BETWEEN {first_day:Date} AND {last_day:Date}
