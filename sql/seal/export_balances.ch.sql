INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet', structure = ${seal/balance_structure})
SELECT accounting_date, source, account, cost_center, currency, voucher_id, bucket,
       reinterpret(debit_minor, 'Decimal(38, 0)'), reinterpret(credit_minor, 'Decimal(38, 0)'),
       reinterpret(debit_lcy_minor, 'Decimal(38, 0)'), reinterpret(credit_lcy_minor, 'Decimal(38, 0)'), entry_count
FROM finance.daily_balances WHERE ${controls/in_sections}
${seal/parquet_settings}
