SELECT name, engine, engine_full, partition_key, sorting_key, create_table_query AS definition,
       dependencies_table AS views
FROM system.tables WHERE database = 'finance' ORDER BY name
