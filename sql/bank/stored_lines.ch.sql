-- Objects from before there were fees lack the last three columns.
SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${bank/line_structure})
SETTINGS input_format_parquet_allow_missing_columns = 1
