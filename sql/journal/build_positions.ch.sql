-- The sums come from the lines. The balances, built from the same lines, only turn each key back into its texts.
INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {source:String}, account, cost_center, currency, party, own, debit, credit
FROM (
    SELECT ${journal/position_key} AS key, if(account IN {by_party:Array(String)}, counterparty_id, 0) AS party,
           sum(toInt128(debit_minor - credit_minor)) AS own, sum(toInt128(debit_lcy_minor)) AS debit,
           sum(toInt128(credit_lcy_minor)) AS credit
    FROM (${lines}) AS l
    GROUP BY key, party
) AS sums
JOIN (SELECT DISTINCT account, cost_center, currency, ${journal/position_key} AS key FROM ${balances} AS l) AS texts USING key
