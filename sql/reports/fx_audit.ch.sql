-- Either line of a payment may be its only foreign one. Where both are, they say the same.
SELECT accounting_date AS day, toString(tx_id) AS id, currency, own_minor, step, recorded_minor,
       intDiv(2 * toInt256(own_minor) * numerator + denominator, 2 * denominator) AS expected_minor
FROM (
    SELECT accounting_date, tx_id, toString(l.currency) AS currency, debit_minor + credit_minor AS own_minor,
           debit_lcy_minor + credit_lcy_minor AS recorded_minor, toUnixTimestamp64Micro(event_ts) AS instant_us
    FROM (${reports/payment_lines}) AS l WHERE l.currency != {functional:String}
) AS payments
ASOF JOIN (
    SELECT rate.1 AS currency, rate.2 AS instant_us, rate.3 AS numerator, rate.4 AS denominator, rate.5 AS step
    FROM (SELECT arrayJoin({timeline:Array(Tuple(String, Int64, Int256, Int256, UInt32))}) AS rate)
) AS rates USING (currency, instant_us)
WHERE recorded_minor != expected_minor
ORDER BY day, instant_us, tx_id
LIMIT 1 BY tx_id
LIMIT {limit:UInt64}
