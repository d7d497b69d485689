CREATE TEMPORARY TABLE incoming ON COMMIT DROP AS
SELECT 0::bigint AS row, ${payments/given_columns} FROM transactions WITH NO DATA
