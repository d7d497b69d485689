SELECT import_id, stored, day, line_count, total_minor, checksum
FROM bank_imports JOIN bank_days USING (import_id) WHERE bank_id = %(bank)s::integer ORDER BY day, import_id
