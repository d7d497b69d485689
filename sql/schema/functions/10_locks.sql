-- The locks that last until the end of a transaction. Any login can take any advisory lock, and so could hold
-- up payments. Each key is instead an empty view, in a schema that only the owner's functions can enter.

-- Entities that share a group only wait for each other's freeze of the same month.
CREATE OR REPLACE FUNCTION lock_group(p_entity text) RETURNS bigint IMMUTABLE RETURN hashtextextended(p_entity, 0) & 15;

-- Payments share the first, and a freeze takes it alone. Changes to an entry share the second, and carrying takes it alone.
CREATE OR REPLACE FUNCTION freeze_lock(p_entity text, p_period integer) RETURNS bigint IMMUTABLE
    RETURN lock_group(p_entity) * 16 + ((p_period / 100 * 12 + p_period % 100) & 15);

CREATE OR REPLACE FUNCTION carry_lock(p_entity text) RETURNS bigint IMMUTABLE RETURN 256 + lock_group(p_entity);

-- Whoever moves a party's money shares this lock, so that open_wallet can wait for what is in flight.
CREATE OR REPLACE FUNCTION party_lock(p_party bigint) RETURNS bigint IMMUTABLE RETURN 7000000000000 + (p_party & 255);

CREATE SCHEMA IF NOT EXISTS finance_locks;
DO $$
DECLARE missing bigint;
BEGIN
    FOR missing IN
        SELECT key FROM (SELECT generate_series(0, 271) UNION ALL SELECT party_lock(generate_series(0, 255))) AS keys (key)
        WHERE to_regclass('finance_locks.key_' || key) IS NULL
    LOOP
        EXECUTE format('CREATE VIEW finance_locks.key_%s AS SELECT', missing);
    END LOOP;
END $$;

-- Neither mode conflicts with the lock that reading takes, so a backup holds nothing up.
CREATE OR REPLACE FUNCTION share_lock(p_key bigint) RETURNS boolean LANGUAGE plpgsql STRICT AS $$
BEGIN
    EXECUTE 'LOCK finance_locks.key_' || p_key || ' IN ROW SHARE MODE';
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION take_lock(p_key bigint) RETURNS boolean LANGUAGE plpgsql STRICT AS $$
BEGIN
    EXECUTE 'LOCK finance_locks.key_' || p_key || ' IN EXCLUSIVE MODE';
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION try_lock(p_key bigint) RETURNS boolean LANGUAGE plpgsql STRICT AS $$
BEGIN
    EXECUTE 'LOCK finance_locks.key_' || p_key || ' IN EXCLUSIVE MODE NOWAIT';
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;
