-- A group starts with its parent's books, and has its parent's fiscal year.
CREATE TABLE groups (
    group_id  text PRIMARY KEY CHECK (group_id ~ '^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$'),
    name      text NOT NULL,
    currency  text NOT NULL REFERENCES currencies,
    parent_id text NOT NULL REFERENCES entities
);
CREATE UNIQUE INDEX group_ids_differ_in_more_than_case ON groups (lower(group_id));

-- The parent has a row too, with a share of 100 from its first month.
CREATE TABLE group_members (
    group_id     text REFERENCES groups ON DELETE CASCADE,
    entity_id    text REFERENCES entities,
    first_period integer NOT NULL CHECK (first_period BETWEEN 197101 AND 209912),
    share        numeric(7, 4) NOT NULL CHECK (share > 50 AND share <= 100),
    investment   text NOT NULL DEFAULT '',  -- the parent's account that holds its cost
    PRIMARY KEY (group_id, entity_id)
);

-- The policies must be able to name it. Its body is in functions/96_groups.sql.
CREATE FUNCTION own_groups() RETURNS SETOF text BEGIN ATOMIC SELECT ''; END;
SELECT limit_rows(name, 'group_id IN (SELECT own_groups())') FROM unnest('{groups, group_members}'::regclass[]) AS name;

GRANT SELECT ON groups, group_members TO finance_reader;
GRANT INSERT ON groups, group_members TO finance_service;
