<clickhouse>
    <timezone>UTC</timezone>
    <send_crash_reports><enabled>false</enabled></send_crash_reports>
    <!-- A month of a large ledger is over the default limit of 50 GB, and a repair replaces it whole. -->
    <max_table_size_to_drop>0</max_table_size_to_drop>
    <max_partition_size_to_drop>0</max_partition_size_to_drop>
    <named_collections>
        <finance_archive>
            <!-- Or a query could send the keys elsewhere. -->
            <url overridable="false">http://bucket:9000/finance-archive/</url>
            <access_key_id>finance</access_key_id>
            <secret_access_key from_env="BUCKET_PASSWORD"/>
        </finance_archive>
    </named_collections>
</clickhouse>
