-- name balance_structure: clickhouse
'accounting_date Date, source String, account String, cost_center String, currency String, voucher_id UUID,
bucket UInt32, debit_minor Decimal(38, 0), credit_minor Decimal(38, 0), debit_lcy_minor Decimal(38, 0),
credit_lcy_minor Decimal(38, 0), entry_count UInt64'

-- name file_lines: clickhouse
SELECT * FROM file({file:String}, 'Parquet', ${seal/verify/line_structure})

-- name file_balances: clickhouse
SELECT * FROM file({file:String}, 'Parquet', ${seal/pack/balance_structure})
