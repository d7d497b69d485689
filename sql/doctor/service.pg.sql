-- Whoever owns the tables can switch the guards off, and a person's role would let the close approve its own work.
SELECT pg_has_role('finance_service', 'USAGE') AS is_service,
       pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'transactions'::regclass), 'MEMBER') AS is_owner,
       pg_has_role('finance_approver', 'MEMBER') OR pg_has_role('finance_preparer', 'MEMBER') AS is_person
