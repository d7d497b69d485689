SELECT currency, exchange_rate(currency, %(quote)s, 'official', %(day)s) AS rate
FROM (SELECT DISTINCT currency FROM voucher_lines WHERE tx_id = %(id)s AND currency <> %(quote)s) AS used
ORDER BY currency
