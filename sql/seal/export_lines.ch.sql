-- In the table's own order, which needs no sort and compresses best.
INSERT INTO FUNCTION s3(finance_archive, filename = {file:String}, format = 'Parquet')
SELECT ${journal/line_columns} FROM finance.journal_entries FINAL WHERE ${journal/in_section}
ORDER BY accounting_date, event_ts, tx_id, line_no
${seal/parquet_settings}
