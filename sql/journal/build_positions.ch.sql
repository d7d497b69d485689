INSERT INTO ${into}
SELECT {entity:String}, {period:UInt32}, {source:String}, any(account), any(cost_center), any(currency),
       if(account IN {by_party:Array(String)}, counterparty_id, 0) AS party,
       sum(toInt128(debit_minor - credit_minor)), sum(toInt128(debit_lcy_minor)), sum(toInt128(credit_lcy_minor))
FROM (${lines}) AS l
GROUP BY ${journal/position_key}, party
