-- The locks that last until the end of a transaction.

-- Their keys. Payments share the first, and a freeze takes it alone. Changes to an entry share the
-- second, and carrying takes it alone.
CREATE OR REPLACE FUNCTION freeze_lock(p_entity text, p_period integer) RETURNS bigint IMMUTABLE
    RETURN hashtextextended('freeze ' || p_entity, p_period);

CREATE OR REPLACE FUNCTION carry_lock(p_entity text) RETURNS bigint IMMUTABLE RETURN hashtextextended('carry ' || p_entity, 0);

-- Whoever moves a party's money shares this lock, so that open_wallet can wait for what is in flight.
CREATE OR REPLACE FUNCTION party_lock(p_party bigint) RETURNS bigint IMMUTABLE RETURN 7000000000000 + (p_party & 255);

CREATE OR REPLACE FUNCTION share_lock(p_key bigint) RETURNS boolean RETURN pg_advisory_xact_lock_shared(p_key) IS NOT NULL;

CREATE OR REPLACE FUNCTION take_lock(p_key bigint) RETURNS boolean RETURN pg_advisory_xact_lock(p_key) IS NOT NULL;

CREATE OR REPLACE FUNCTION try_lock(p_key bigint) RETURNS boolean RETURN pg_try_advisory_xact_lock(p_key);
