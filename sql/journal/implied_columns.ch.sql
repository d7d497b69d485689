-- The two lines of a transaction, as the columns of journal_entries: line 1 debits, line 2 credits.
-- A side that names the entity's currency has the functional amount as its own.
-- An adopted table's accounts are numbers.
tx_id,
line_no,
entity_id,
toDate(transactions.accounting_date) AS accounting_date,
event_ts,
toString(if(line_no = 1, debit_account, credit_account)) AS account,
cost_center,
if(line_no = 2 AND credit_counterparty_id != 0, credit_counterparty_id, transactions.counterparty_id) AS counterparty_id,
multiIf(line_no = 1 AND debit_currency != '', debit_currency, line_no = 2 AND credit_currency != '', credit_currency,
        transactions.currency) AS currency,
if(line_no = 1, if(debit_currency = '', amount_minor, amount_lcy_minor), 0) AS debit_minor,
if(line_no = 2, if(credit_currency = '', amount_minor, amount_lcy_minor), 0) AS credit_minor,
if(line_no = 1, amount_lcy_minor, 0) AS debit_lcy_minor,
if(line_no = 2, amount_lcy_minor, 0) AS credit_lcy_minor,
reference,
'' AS description,
'OPERATION' AS source,
_peerdb_version AS src_version,
'cdc' AS posted_by,
recorded_at AS posted_at
