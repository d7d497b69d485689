-- `content` is the same for the same entries, whichever file brought them.
SELECT id, day, count() AS line_count, sum(toInt128(amount_minor)) AS total_minor,
       sum(cityHash64(line_no, amount_minor, reference, description)) AS checksum,
       sum(cityHash64(amount_minor, reference)) AS content
FROM (${lines})
GROUP BY id, day ORDER BY day, id
