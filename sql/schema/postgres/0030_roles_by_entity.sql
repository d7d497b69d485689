-- The entities for which a login has its roles. Empty means all of them. There is no foreign key, and removing an
-- entity leaves its id here, since a list that became empty would open every entity.
ALTER TABLE people ADD COLUMN entities text[] NOT NULL DEFAULT '{}';
