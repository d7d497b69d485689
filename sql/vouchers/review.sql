-- name remarks: postgres
-- What an approver may want to know of a person's voucher, though it is no reason to hold it back.
SELECT line_no AS line, account, remark
FROM voucher_lines JOIN (
    SELECT line_no, message('There is no rate within a month to compare its amount with.') AS remark
    FROM compared_lines(ARRAY[%(id)s::uuid]) GROUP BY line_no HAVING count(rate) = 0
    UNION ALL
    SELECT line_no, message('It names no party, though its account is kept by party.')
    FROM voucher_lines l JOIN entities e ON e.entity_id = %(entity)s
    JOIN chart_of_accounts a ON (a.chart, a.code) = (e.chart, l.account)
    WHERE tx_id = %(id)s AND a.by_party AND counterparty_id = 0
    UNION ALL
    SELECT line_no, message('Unless its revaluation is restated too, the next FX voucher takes all of it into the current result.')
    FROM restated_lines l JOIN entities e ON e.entity_id = %(entity)s
    JOIN chart_of_accounts a ON (a.chart, a.code) = (e.chart, l.account)
    WHERE tx_id = %(id)s AND a.monetary AND l.currency <> e.currency AND amount_minor <> 0
) AS remarks USING (line_no)
WHERE tx_id = %(id)s
ORDER BY line_no LIMIT 200

-- name totals: postgres
SELECT account, a.name, sum(greatest(amount_lcy_minor, 0)) AS debit_lcy_minor,
       sum(greatest(-amount_lcy_minor, 0)) AS credit_lcy_minor
FROM voucher_lines
JOIN entities e ON e.entity_id = %(entity)s JOIN chart_of_accounts a ON a.chart = e.chart AND a.code = account
WHERE tx_id = %(id)s GROUP BY account, a.name ORDER BY account

-- name rates_of_day: postgres
SELECT currency, exchange_rate(currency, %(quote)s, 'official', %(day)s) AS rate
FROM (SELECT DISTINCT currency FROM voucher_lines WHERE tx_id = %(id)s AND currency <> %(quote)s) AS used
ORDER BY currency
