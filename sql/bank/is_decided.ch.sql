if(empty({items:Array(String)}) AND empty({fee_vouchers:Array(UUID)}), false,
   (id, line_no) IN {decided:Array(Tuple(UUID, UInt32))} OR id IN {fee_vouchers:Array(UUID)})
