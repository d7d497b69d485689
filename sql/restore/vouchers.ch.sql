SELECT tx_id, max(toUnixTimestamp64Micro(posted_at)) AS posted_us FROM finance.journal_entries
WHERE entity_id = {entity:String} AND toYYYYMM(accounting_date) = {period:UInt32} AND source = {source:String}
GROUP BY tx_id
