-- The line that a single fee was taken from; for any other item, its own.
toUInt32(if(intDiv(line_no, {fee_line:UInt32}) = 1, line_no - {fee_line:UInt32}, line_no))
