-- People's answers about the columns of a file, as the fields of intake.layouts.Layout.
CREATE TABLE layouts (
    name     text NOT NULL CHECK (length(name) BETWEEN 1 AND 60),
    fields   jsonb NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON layouts (lower(name));

GRANT SELECT ON layouts TO finance_reader;
GRANT INSERT, UPDATE, DELETE ON layouts TO finance_service;
