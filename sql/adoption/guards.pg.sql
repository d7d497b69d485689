-- The triggers that go by the ledger's own periods.
SELECT tgname AS name FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgrelid = 'public.transactions'::regclass AND prosrc ~* '\maccounting_periods\M' ORDER BY 1
