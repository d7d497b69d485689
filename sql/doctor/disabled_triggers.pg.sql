-- Only the product's own: an adopted table keeps its former guard, disabled.
SELECT tgrelid::regclass || '.' || tgname AS name FROM pg_trigger
WHERE tgenabled IN ('D', 'R') AND tgname = ANY (%(names)s) ORDER BY 1
