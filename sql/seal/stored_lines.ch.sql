SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${seal/line_structure})
