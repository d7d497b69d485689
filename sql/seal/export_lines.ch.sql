-- Read in the table's order of date, instant and id, block by block, which compresses best.
INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet')
SELECT ${journal/line_columns} FROM finance.journal_entries FINAL WHERE ${journal/in_section}
${seal/parquet_settings}
