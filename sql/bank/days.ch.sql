-- `content` is the same for the same entries, whichever file brought them. `wording` tells apart those with no reference.
SELECT id, day, count() AS line_count, sum(toInt128(amount_minor - fee_minor)) AS total_minor,
       sum(cityHash64(line_no, amount_minor, reference, description)
           + if(fee_minor = 0 AND kind = '' AND payout = '', 0, cityHash64(line_no, fee_minor, cityHash64(kind), cityHash64(payout)))) AS checksum,
       sum(cityHash64(amount_minor - fee_minor, reference)) AS content,
       sumIf(cityHash64(amount_minor, description), reference = '' AND description != '') AS wording
FROM (${lines})
GROUP BY id, day ORDER BY day, id
