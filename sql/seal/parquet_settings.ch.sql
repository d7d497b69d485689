SETTINGS output_format_parquet_compression_method = 'zstd', output_format_compression_level = 1,
         output_format_parquet_write_bloom_filter = 0, output_format_parquet_write_page_index = 0,
         output_format_parquet_max_dictionary_size = 0, output_format_parquet_string_as_string = 1,
         output_format_parquet_row_group_size = 131072
