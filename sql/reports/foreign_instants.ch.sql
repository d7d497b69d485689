-- The days, in the entity's zone, on which each foreign currency moved.
SELECT DISTINCT currency, toDate(event_ts, {timezone:String}) AS day
FROM (${reports/payment_lines}) WHERE currency != {functional:String}
