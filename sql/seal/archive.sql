-- name record_archive: postgres
INSERT INTO archives (seal_hash, objects) VALUES (%(seal_hash)s, %(objects)s)

-- name parquet_settings: clickhouse
SETTINGS output_format_parquet_compression_method = 'zstd', output_format_compression_level = 1,
         output_format_parquet_write_bloom_filter = 0, output_format_parquet_write_page_index = 0,
         output_format_parquet_max_dictionary_size = 0, output_format_parquet_string_as_string = 1,
         output_format_parquet_row_group_size = 131072

-- name export_balances: clickhouse
INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet', structure = ${seal/pack/balance_structure})
SELECT accounting_date, source, account, cost_center, currency, voucher_id, bucket,
       reinterpret(debit_minor, 'Decimal(38, 0)'), reinterpret(credit_minor, 'Decimal(38, 0)'),
       reinterpret(debit_lcy_minor, 'Decimal(38, 0)'), reinterpret(credit_lcy_minor, 'Decimal(38, 0)'), entry_count
FROM finance.daily_balances WHERE ${proof/balances/in_sections}
${seal/archive/parquet_settings}

-- name stored_balances: clickhouse
SELECT * FROM s3(${archive_file}, format = 'Parquet', structure = ${seal/pack/balance_structure})

-- name balances_checksum: clickhouse
SELECT sum(${proof/digests/balance_hash}) AS checksum FROM (${balances})
