-- name with_parties: clickhouse reader
-- Rows of the outline, with a row for each party in the place of each of `accounts`.
SELECT {levels:Array(String)}[place] AS level, account, {names:Array(String)}[place] AS name, opening_minor, debit_minor,
       credit_minor, opening_minor + debit_minor - credit_minor AS closing_minor,
       if(party_id = 0, CAST('' AS Variant(Int64, String)), CAST(party_id AS Variant(Int64, String))) AS party,
       {depths:Array(UInt32)}[place] AS depth
FROM (
    SELECT transform(account, {codes:Array(String)}, arrayEnumerate({codes:Array(String)}), 0) AS place, account,
           party AS party_id, opening_minor, debit_minor, credit_minor
    FROM (${close/figures/account_totals})
    WHERE notEmpty({accounts:Array(String)})
    UNION ALL
    SELECT place, account, toInt64(0), amounts[1], amounts[2], amounts[3]
    FROM system.one
    ARRAY JOIN {codes:Array(String)} AS account, arrayEnumerate({codes:Array(String)}) AS place,
               {amounts:Array(Array(Int128))} AS amounts
    WHERE account NOT IN {accounts:Array(String)}
)
ORDER BY place, party_id
