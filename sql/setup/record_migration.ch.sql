INSERT INTO finance.schema_migrations (name) SELECT {name:String}
