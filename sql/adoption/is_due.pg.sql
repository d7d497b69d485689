SELECT to_regclass('public.transactions') IS NOT NULL
       AND NOT EXISTS (SELECT FROM pg_proc WHERE proname = 'transaction_digest') AS is_due
