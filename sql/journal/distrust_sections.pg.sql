WITH scans AS (DELETE FROM replica_scans WHERE period BETWEEN %(first)s AND %(last)s)
UPDATE sections SET parts = '' WHERE period BETWEEN %(first)s AND %(last)s
