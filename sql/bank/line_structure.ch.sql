'id UUID, line_no UInt32, day Date, amount_minor Int64, reference String, description String, kind LowCardinality(String), payout LowCardinality(String), fee_minor Int64'
