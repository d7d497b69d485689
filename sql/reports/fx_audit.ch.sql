SELECT accounting_date AS day, toString(tx_id) AS id, currency, debit_minor AS own_minor, step,
       debit_lcy_minor AS recorded_minor,
       intDiv(2 * toInt256(debit_minor) * numerator + denominator, 2 * denominator) AS expected_minor
FROM (
    SELECT accounting_date, tx_id, toString(l.currency) AS currency, debit_minor, debit_lcy_minor,
           toUnixTimestamp64Micro(event_ts) AS instant_us
    FROM (${reports/payment_lines}) AS l WHERE l.currency != {functional:String} AND line_no = 1
) AS payments
ASOF JOIN (
    SELECT rate.1 AS currency, rate.2 AS instant_us, rate.3 AS numerator, rate.4 AS denominator, rate.5 AS step
    FROM (SELECT arrayJoin({timeline:Array(Tuple(String, Int64, Int256, Int256, UInt32))}) AS rate)
) AS rates USING (currency, instant_us)
WHERE recorded_minor != expected_minor
ORDER BY day, instant_us, tx_id
LIMIT {limit:UInt64}
