SELECT * FROM s3(finance_archive, filename = {file:String}, format = 'Parquet', structure = ${seal/line_structure})
