-- A table or a view is also a type.
SELECT typname AS name FROM pg_type WHERE typnamespace = 'public'::regnamespace AND typname = ANY (%(names)s)
UNION SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname = ANY (%(names)s)
UNION SELECT pubname FROM pg_publication WHERE pubname = ANY (%(names)s)
ORDER BY 1
