if(empty({items:Array(String)}), false, (id, line_no) IN {decided:Array(Tuple(UUID, UInt32))})
