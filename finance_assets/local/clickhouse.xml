<!-- The configuration of the embedded chDB. Names in braces are filled in when it starts. -->
<clickhouse>
    <timezone>UTC</timezone>
    <tmp_path>{scratch}/spill/</tmp_path>
    <send_crash_reports><enabled>false</enabled></send_crash_reports>

    <!-- A close scans each month a few times and looks little up, so caches would only hold memory. -->
    <mark_cache_size>67108864</mark_cache_size>
    <index_mark_cache_size>16777216</index_mark_cache_size>
    <primary_index_cache_size>33554432</primary_index_cache_size>
    <uncompressed_cache_size>0</uncompressed_cache_size>
    <index_uncompressed_cache_size>0</index_uncompressed_cache_size>
    <mmap_cache_size>0</mmap_cache_size>
    <query_condition_cache_size>16777216</query_condition_cache_size>
    <compiled_expression_cache_size>16777216</compiled_expression_cache_size>
    <parquet_metadata_cache_size>16777216</parquet_metadata_cache_size>

    <!-- Merges run beside the close, and each takes memory. -->
    <background_pool_size>2</background_pool_size>
    <background_merges_mutations_concurrency_ratio>2</background_merges_mutations_concurrency_ratio>

    <database_atomic_delay_before_drop_table_sec>0</database_atomic_delay_before_drop_table_sec>

    <merge_tree>
        <old_parts_lifetime>5</old_parts_lifetime>
        <cleanup_delay_period>5</cleanup_delay_period>
        <max_cleanup_delay_period>15</max_cleanup_delay_period>
        <!-- After a power cut, start without the torn parts: the controls find what is missing. -->
        <max_suspicious_broken_parts>100000</max_suspicious_broken_parts>
        <max_suspicious_broken_parts_bytes>1099511627776</max_suspicious_broken_parts_bytes>
        <!-- These must be below the size of the pool. -->
        <number_of_free_entries_in_pool_to_execute_mutation>1</number_of_free_entries_in_pool_to_execute_mutation>
        <number_of_free_entries_in_pool_to_lower_max_size_of_merge>1</number_of_free_entries_in_pool_to_lower_max_size_of_merge>
        <number_of_free_entries_in_pool_to_execute_optimize_entire_partition>1</number_of_free_entries_in_pool_to_execute_optimize_entire_partition>
    </merge_tree>

    <named_collections>
        <finance_archive>
            <url overridable="false">{FINANCE_S3_ENDPOINT}/{FINANCE_S3_BUCKET}/</url>
            <access_key_id>{FINANCE_S3_ACCESS_KEY}</access_key_id>
            <secret_access_key>{FINANCE_S3_SECRET_KEY}</secret_access_key>
        </finance_archive>
    </named_collections>
</clickhouse>
