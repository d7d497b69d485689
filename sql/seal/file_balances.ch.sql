SELECT * FROM file({file:String}, 'Parquet', ${seal/balance_structure})
