-- For whom the service acted. A person's own connection is known by `login`, whatever it says here.
ALTER TABLE audit_log ADD COLUMN author text;
ALTER TABLE audit_log ALTER COLUMN author SET DEFAULT nullif(current_setting('finance.author', true), '');

-- The party by which other entities' lines name this one.
ALTER TABLE entities ADD COLUMN party bigint UNIQUE CHECK (party > 0);

-- Imports that wait for a second person. `content` is what to import, and `changes` what it was shown to do.
CREATE TABLE proposals (
    proposal_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind        text NOT NULL CHECK (kind IN ('chart', 'rules')),
    target      text NOT NULL,  -- the chart's name, or the entity's id
    file        text NOT NULL,
    content     jsonb NOT NULL,
    changes     jsonb NOT NULL,
    proposed_by text NOT NULL DEFAULT session_user,
    proposed_at timestamptz NOT NULL DEFAULT now(),
    status      text NOT NULL DEFAULT 'WAITING' CHECK (status IN ('WAITING', 'APPROVED', 'REJECTED')),
    decided_by  text CHECK (status = 'WAITING' OR decided_by IS NOT NULL),
    reason      text NOT NULL DEFAULT ''
);

GRANT SELECT ON proposals TO finance_reader;
GRANT DELETE ON chart_of_accounts TO finance_service;
