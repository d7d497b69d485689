-- name doubts: postgres
SELECT * FROM doubts_of(%(ids)s::uuid[])
