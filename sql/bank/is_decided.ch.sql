(id, line_no) IN {decided:Array(Tuple(UUID, UInt32))}
