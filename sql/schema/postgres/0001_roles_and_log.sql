-- Roles belong to the cluster, so another database may have created them already.
DO $$
DECLARE role_name text;
BEGIN
    FOREACH role_name IN ARRAY
        ARRAY['finance_reader', 'finance_service', 'finance_preparer', 'finance_approver', 'finance_auditor',
              'finance_privacy', 'finance_application']
    LOOP
        IF to_regrole(role_name) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', role_name);
        END IF;
    END LOOP;
END $$;

GRANT finance_reader TO finance_service, finance_preparer, finance_approver, finance_auditor, finance_privacy;
GRANT finance_application TO finance_service;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT USAGE ON SCHEMA public TO finance_reader, finance_application;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is not allowed on %: what it records is final', TG_OP, TG_TABLE_NAME;
END $$;

CREATE TABLE audit_log (
    log_id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    logged_at timestamptz NOT NULL DEFAULT now(),
    login     text NOT NULL DEFAULT session_user,
    action    text NOT NULL,
    entity_id text,
    period    integer,
    detail    jsonb NOT NULL DEFAULT '{}'
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE people (
    login    text PRIMARY KEY CHECK (login ~ '^[a-z][a-z0-9_.@-]{0,62}$'),
    added_at timestamptz NOT NULL DEFAULT now()
);

-- Identity is the login: SET ROLE does not change session_user.
CREATE FUNCTION require_person(p_role text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM people WHERE login = session_user)
        OR NOT pg_has_role(session_user, 'finance_' || p_role, 'MEMBER') THEN
        RAISE EXCEPTION '% does not have the % role. Use --as with a person who has it.', session_user, p_role;
    END IF;
END $$;

GRANT EXECUTE ON FUNCTION require_person TO finance_reader;
GRANT SELECT ON audit_log, people TO finance_reader;
GRANT INSERT (action, entity_id, period, detail) ON audit_log TO finance_service, finance_preparer;
