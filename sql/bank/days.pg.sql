SELECT import_id, stored, day, line_count, total_minor, checksum, imported_at
FROM standing_imports JOIN bank_days USING (import_id) WHERE bank_id = %(bank)s::integer ORDER BY day, import_id
