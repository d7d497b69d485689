-- Each with the official rate of its day, which is looked up once.
WITH lines AS (
    SELECT tx_id AS id, line_no AS line, account, l.currency, amount_minor, amount_lcy_minor AS booked_lcy_minor,
           e.currency AS quote, accounting_date AS day
    FROM journal_vouchers JOIN entities e USING (entity_id) JOIN voucher_lines l USING (tx_id)
    WHERE tx_id = ANY (%(ids)s::uuid[]) AND l.currency <> e.currency
), rates AS MATERIALIZED (
    SELECT *, exchange_rate(currency, quote, 'official', day) AS rate
    FROM (SELECT DISTINCT currency, quote, day FROM lines) AS wanted
)
SELECT * FROM lines JOIN rates USING (currency, quote, day) ORDER BY id, line
