-- These files are applied in the order of their names, all together, whenever one of them has changed.
-- To change a function's arguments or result, drop it in a numbered migration.
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;

CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- Set by clear_empty_entity. It counts only with the rights of the table's owner, who could lift the guard anyway.
    IF TG_OP = 'DELETE' AND current_setting('finance.clearing_entity', true) = 'on'
        AND pg_has_role((SELECT relowner FROM pg_catalog.pg_class WHERE oid = TG_RELID), 'USAGE') THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION '% is not allowed on %: what it records is final', TG_OP, TG_TABLE_NAME;
END $$;

-- For what only an application or an engineer can meet, which nobody translates.
CREATE OR REPLACE FUNCTION refuse(p_message text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '%', p_message;
END $$;

-- Identity is the login: SET ROLE does not change session_user.
CREATE OR REPLACE FUNCTION require_person(p_role text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM people WHERE login = session_user)
        OR NOT pg_has_role(session_user, 'finance_' || p_role, 'MEMBER') THEN
        PERFORM refuse(message(
            '{login} does not have the {role} role.',
            jsonb_build_object('login', session_user, 'role', message(p_role)),
            command => 'Use --as with a person who has it.'));
    ELSIF p_role = 'privacy' THEN  -- there is one register of parties
        PERFORM require_all_entities();
    END IF;
END $$;

GRANT EXECUTE ON FUNCTION require_person TO finance_reader;
