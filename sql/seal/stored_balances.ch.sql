SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${seal/balance_structure})
