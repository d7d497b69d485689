INSERT INTO ${into} (${journal/line_columns}, posted_by, posted_at)
SELECT *, {posted_by:String}, fromUnixTimestamp64Micro({posted_at_us:Int64}) FROM (${seal/stored_lines})
