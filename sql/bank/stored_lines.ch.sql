SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${bank/line_structure})
