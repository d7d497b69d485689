toUInt32(if(ref = '', cityHash64(day, amount_minor), cityHash64(ref)) % 1048576)
