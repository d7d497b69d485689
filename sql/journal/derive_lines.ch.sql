INSERT INTO ${into} SELECT * FROM (${journal/implied_lines}) WHERE toUnixTimestamp64Micro(posted_at) >= {since_us:Int64}
