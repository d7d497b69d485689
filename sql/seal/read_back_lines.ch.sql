SELECT count() AS line_count, sum(${journal/line_hash}) AS checksum FROM (${seal/stored_lines})
