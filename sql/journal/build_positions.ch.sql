INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {source:String}, account, cost_center, currency,
       if(account IN {by_party:Array(String)}, counterparty_id, 0) AS party,
       sum(toInt128(debit_minor - credit_minor)), sum(toInt128(debit_lcy_minor)), sum(toInt128(credit_lcy_minor))
FROM (${lines})
GROUP BY account, cost_center, currency, party
