SELECT * FROM s3(finance_archive, filename = {file:String}, format = 'Parquet', structure = ${bank/line_structure})
