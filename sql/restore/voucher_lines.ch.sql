SELECT * FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
  AND toString(tx_id) IN {ids:Array(String)}
ORDER BY tx_id, line_no
