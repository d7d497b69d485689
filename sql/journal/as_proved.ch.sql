-- An open month's payments are read as far as they were proved.
(source != 'OPERATION' OR empty({open_periods:Array(UInt32)}) OR toUnixTimestamp64Micro(posted_at) < transform(
    toYYYYMM(accounting_date), {open_periods:Array(UInt32)}, {horizons_us:Array(Int64)}, 9223372036854775807::Int64))
