-- A row stands from before the built-in CDC makes its slot until it has copied the table.
CREATE TABLE replica_copies_owed (owed_since timestamptz NOT NULL DEFAULT now());

-- What the webhook has acknowledged.
CREATE TABLE webhook_events (
    event_id text PRIMARY KEY,
    sent_at  timestamptz NOT NULL DEFAULT now()
);
-- The checks that belong to no month's close, while they fail.
CREATE TABLE failing_checks (name text PRIMARY KEY, since timestamptz NOT NULL DEFAULT now());

GRANT SELECT, INSERT, DELETE ON replica_copies_owed, failing_checks TO finance_service;
GRANT SELECT, INSERT ON webhook_events TO finance_service;

-- For `finance doctor`.
GRANT SELECT ON schema_migrations TO finance_service;
