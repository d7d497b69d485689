-- Zero when each reference has the same total on both sides, and lines without one pair off on their day.
sum(toUInt64(sign) * if(ref = '', cityHash64({salt:Int64}, day, amount_minor),
                        bitOr(cityHash64({salt:Int64}, ref), 1) * toUInt64(sought_minor)))
