SELECT * FROM file({file:String}, 'Parquet', ${seal/line_structure})
