-- What lets the next proof of a month's payments read only what came since (proof/progress.py), and the days whose
-- leaves are not yet those of a seal, each with the instant of its last change.
ALTER TABLE sections ADD COLUMN progress jsonb, ADD COLUMN unhashed_days jsonb NOT NULL DEFAULT '{}';

-- Seal format 1 gave every day the buckets of the busiest. A frozen month that was hashed so, and not sealed, is hashed again.
UPDATE sections s SET parts = ''
WHERE source = 'OPERATION' AND busiest_day >= 262144 AND NOT EXISTS (
    SELECT FROM seals JOIN accounting_periods USING (entity_id, period)
    WHERE (entity_id, period) = (s.entity_id, s.period) AND sealed_at > frozen_at);

-- Runs of days of a month's payments that are in the bucket and were read back. A seal's archive locks those that it uses.
CREATE TABLE day_files (
    entity_id  text REFERENCES entities ON DELETE CASCADE,
    period     integer,
    first_day  date,
    last_day   date NOT NULL,
    line_count bigint NOT NULL,
    -- That of a section which holds these days alone.
    digest     text NOT NULL,
    stored     jsonb NOT NULL,
    PRIMARY KEY (entity_id, period, first_day)
);
GRANT SELECT, INSERT, DELETE ON day_files TO finance_service;
SELECT limit_rows('day_files');

-- What an entity's year_positions in ClickHouse were added up from, and the mark of their parts then.
CREATE TABLE year_positions (
    entity_id text PRIMARY KEY REFERENCES entities ON DELETE CASCADE,
    period    integer NOT NULL,
    made_from text NOT NULL,
    mark      text NOT NULL
);
GRANT SELECT, INSERT, UPDATE ON year_positions TO finance_service;
SELECT limit_rows('year_positions');

-- The freeze of a month that was proved by the hour only counts its replica, also once for all entities.
ALTER TABLE replica_scans ADD COLUMN kind text NOT NULL DEFAULT 'totals', DROP CONSTRAINT replica_scans_pkey, ADD PRIMARY KEY (period, kind);
