INSERT INTO finance.bank_lines
SELECT {entity:String}, {bank:String}, * FROM (${bank/stored_lines}) WHERE day BETWEEN {first_day:Date} AND {last_day:Date}
