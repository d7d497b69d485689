SELECT max(line_no) AS line_no FROM (${lines})
