-- Signs that Postgres was restored from an older copy. Nothing is sealed while one is undecided.
CREATE TABLE shortfalls (
    finding    text PRIMARY KEY,
    found_at   timestamptz NOT NULL DEFAULT now(),
    decided_by text
);

-- Who declared that an adopted entity's earlier vouchers are all in the books.
CREATE TABLE confirmed_adoptions (
    entity_id    text PRIMARY KEY,
    confirmed_by text NOT NULL DEFAULT session_user
);

GRANT SELECT ON shortfalls, confirmed_adoptions TO finance_reader;
GRANT INSERT (finding) ON shortfalls TO finance_service;
