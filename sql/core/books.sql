-- name currencies: postgres
SELECT code, minor_units FROM currencies
