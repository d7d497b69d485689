SELECT pg_size_pretty(pg_total_relation_size('public.transactions')) AS size,
       ARRAY(SELECT pubname::text FROM pg_publication_tables
             WHERE (schemaname, tablename) = ('public', 'transactions') ORDER BY 1) AS publications
