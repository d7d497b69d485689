SELECT login, rolcanlogin AS enabled,
       ARRAY(SELECT role FROM unnest(%(roles)s::text[]) AS role
             WHERE pg_has_role(login, 'finance_' || role, 'MEMBER')) AS roles
FROM people JOIN pg_roles ON rolname = login
ORDER BY login
