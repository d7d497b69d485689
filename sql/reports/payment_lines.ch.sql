SELECT * FROM finance.journal_entries FINAL
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = 'OPERATION'
  AND ${journal/as_proved}
