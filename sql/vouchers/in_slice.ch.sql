({slices:UInt32} = 1 OR intHash32(counterparty_id) % {slices:UInt32} = {slice:UInt32})
