-- Groups twice as fast as the three texts. Should two positions ever share a key, control 0b or the
-- voucher's own control fails, and the next run draws another salt.
cityHash64({salt:Int64}, cityHash64(l.account), cityHash64(l.cost_center), cityHash64(l.currency))
