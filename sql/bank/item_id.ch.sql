concat(toString(id), ':', toString(line_no))
