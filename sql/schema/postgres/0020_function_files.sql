-- The SHA-256 of the files in schema/functions as they were last applied.
CREATE TABLE schema_functions (sha256 text PRIMARY KEY);
GRANT SELECT ON schema_functions TO finance_service;
