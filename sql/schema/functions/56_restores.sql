-- Why nothing may be sealed after a restore; null when nothing was found, or all of it is decided.
CREATE OR REPLACE FUNCTION restore_obstacle() RETURNS jsonb STABLE
RETURN (
    SELECT message(
        'Postgres is behind the replica or the archive, as after a restore from an older copy:{findings}'
        'Nothing is sealed until a person decides.',
        jsonb_build_object('findings', E'\n' || string_agg('  ' || finding || E'\n', '' ORDER BY found_at, finding)),
        command => 'Restore a later copy of Postgres if there is one. If not, '
                   '`finance rebuild` saves what Postgres lacks to files in the folder `rescued`. Reopen their months if '
                   'frozen, import them, and have an approver run `finance rebuild --accept-restore REASON --as USER`.',
        desk => 'Tell whoever runs the servers.')
    FROM shortfalls WHERE decided_by IS NULL HAVING count(*) > 0);

CREATE OR REPLACE FUNCTION accept_restore(p_reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE findings text[];
BEGIN
    PERFORM require_person('approver');
    PERFORM require_all_entities();
    IF (p_reason ~ '\S') IS NOT TRUE THEN
        PERFORM refuse(message('Say why the books may go on from this copy of Postgres.'));
    END IF;
    WITH decided AS (UPDATE shortfalls SET decided_by = session_user WHERE decided_by IS NULL RETURNING finding)
    SELECT array_agg(finding) INTO findings FROM decided;
    IF findings IS NULL THEN
        PERFORM refuse(message(
            'Nothing waits for that decision.', command => '`finance verify` looks for what Postgres lacks.'));
    END IF;
    INSERT INTO audit_log (action, detail)
    VALUES ('restore accepted', jsonb_build_object('reason', p_reason, 'findings', findings));
END $$;

GRANT EXECUTE ON FUNCTION restore_obstacle TO finance_reader;
GRANT EXECUTE ON FUNCTION accept_restore TO finance_approver;
