-- name roles: postgres
SELECT rolname FROM pg_roles
