SELECT name, engine, engine_full, partition_key, sorting_key, dependencies_table AS views
FROM system.tables WHERE database = 'finance'
