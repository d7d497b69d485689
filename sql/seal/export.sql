-- name write: clickhouse
-- Read in the table's order of date, instant and id, block by block, which compresses best.
INSERT INTO FUNCTION s3(${archive_file}, format = 'Parquet')
SELECT ${proof/origins/line_columns} FROM (${lines}) WHERE accounting_date BETWEEN {first_day:Date} AND {last_day:Date}
${seal/archive/parquet_settings}

-- name read_back: clickhouse
SELECT count() AS line_count, sum(${proof/digests/line_hash}) AS checksum FROM (${seal/verify/stored_lines})
