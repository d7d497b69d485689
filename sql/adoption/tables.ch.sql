SELECT name, engine, partition_key, sorting_key, create_table_query AS definition
FROM system.tables WHERE database = 'finance' ORDER BY name
