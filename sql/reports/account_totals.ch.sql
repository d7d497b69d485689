-- From the opening at `base` to the end of a range. Closing and opening vouchers between the two are
-- left out: the accounts that they empty start from zero, and the caller supplies what they transfer.
SELECT account, party, sum(opening) AS opening_minor, sum(debit) AS debit_minor, sum(credit) AS credit_minor,
       sum(closing) AS closed_minor
FROM (
    SELECT account, ${party} AS party,
           period >= {first:UInt32} AND source NOT IN ('OPENING', 'CLOSING') AS is_movement,
           source = 'CLOSING' AS is_closing,
           if(is_movement OR is_closing, toInt128(0), debit_lcy_minor - credit_lcy_minor) AS opening,
           if(is_movement OR is_closing AND {after_closing:Bool}, debit_lcy_minor, toInt128(0)) AS debit,
           if(is_movement OR is_closing AND {after_closing:Bool}, credit_lcy_minor, toInt128(0)) AS credit,
           if(is_closing, debit_lcy_minor - credit_lcy_minor, toInt128(0)) AS closing
    FROM ${table}
    WHERE entity_id = {entity:String} AND period BETWEEN {base:UInt32} AND {period:UInt32}
      AND (source != 'OPENING' OR period = {base:UInt32})
      AND (period >= {year_start:UInt32} OR source != 'CLOSING' AND account NOT IN {emptied:Array(String)})
      AND ({account:String} = '' OR account = {account:String})
    UNION ALL
    SELECT transfer.1, toInt64(0), false, false, transfer.2, toInt128(0), toInt128(0), toInt128(0)
    FROM (SELECT arrayJoin({transfers:Array(Tuple(String, Int128))}) AS transfer)
    WHERE {account:String} IN ('', transfer.1)
)
GROUP BY account, party
HAVING opening_minor != 0 OR debit_minor != 0 OR credit_minor != 0 OR closed_minor != 0
ORDER BY account, party
