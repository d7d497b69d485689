-- A login may have its roles for some entities only. Policies hold it to them in tables (limit_rows), and in views,
-- which are all security_invoker. A SECURITY DEFINER function is above the policies, so it asks is_own, as a rule
-- through entity_named, entity_in_any_case or lock_entry. Another's entity is refused as one that does not exist.

-- The entities of whoever logged in; null for all of them. SET ROLE does not change session_user.
-- It is declared IMMUTABLE so that it is worked out while a statement is planned. For any other login the checks then
-- drop out of the plan, and cost nothing. That holds for a session, since a login's entities change only while it has none.
CREATE OR REPLACE FUNCTION own_entities() RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    RETURN (SELECT nullif(entities, '{}') FROM people WHERE login = session_user);
END $$;

CREATE OR REPLACE FUNCTION is_own(p_entity text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN own_entities() IS NULL OR p_entity = ANY (own_entities());

-- For what bears on every entity.
CREATE OR REPLACE FUNCTION require_all_entities() RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF own_entities() IS NOT NULL THEN
        PERFORM refuse(message(
            'That bears on other entities too, and {login} has roles for {entities} only. Ask someone who has them for all.',
            jsonb_build_object('login', session_user, 'entities', array_to_string(own_entities(), ', '))));
    END IF;
END $$;

-- Of an entity's rules, or of a chart. A chart is a limited login's to change when only its entities use it.
CREATE OR REPLACE FUNCTION may_change(p_kind text, p_target text) RETURNS boolean
STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
RETURN own_entities() IS NULL OR coalesce((
    SELECT bool_and(is_own(entity_id)) FROM entities
    WHERE p_target = CASE p_kind WHEN 'chart' THEN chart ELSE entity_id END), false);

CREATE OR REPLACE FUNCTION require_may_change(p_kind text, p_target text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT may_change(p_kind, p_target) THEN
        PERFORM require_all_entities();
    END IF;
END $$;

-- The hashes of the login's seals, and of the documents that those name.
CREATE OR REPLACE FUNCTION own_documents() RETURNS SETOF text
STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp
BEGIN ATOMIC
    SELECT unnest(seal_hash || ARRAY(SELECT value FROM json_each_text(content::json -> 'documents')))
    FROM seals JOIN sealed_documents ON sha256 = seal_hash WHERE is_own(entity_id);
END;

-- Postgres takes no COPY into a table with row security, except from its owner. So `transactions`, which
-- applications may load that way, has none until a login needs it.
CREATE OR REPLACE FUNCTION limit_payments() RETURNS trigger
LANGUAGE plpgsql SET search_path = public, pg_temp SET lock_timeout = '5s' AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = 'transactions'::regclass AND polname = 'own_entities') THEN
        PERFORM limit_rows('transactions');
    END IF;
    RETURN NULL;
EXCEPTION WHEN lock_not_available THEN  -- payments queue behind a lock that is waited for
    RAISE EXCEPTION 'Another transaction has used the ledger for over 5 s. Try again when it has ended.';
END $$;

CREATE OR REPLACE TRIGGER limit_payments AFTER INSERT OR UPDATE ON people
    FOR EACH ROW WHEN (NEW.entities <> '{}') EXECUTE FUNCTION limit_payments();

-- Whoever may read a table evaluates its policy.
GRANT EXECUTE ON FUNCTION own_entities TO PUBLIC;
GRANT EXECUTE ON FUNCTION require_all_entities, may_change, require_may_change, own_documents TO finance_reader;
