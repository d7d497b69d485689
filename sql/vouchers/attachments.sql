-- name attach: postgres
INSERT INTO voucher_attachments (tx_id, name, content) VALUES (%(id)s, %(name)s, %(content)s) ON CONFLICT DO NOTHING

-- name detach: postgres
DELETE FROM voucher_attachments WHERE tx_id = %(id)s AND sha256 = %(sha256)s

-- name attachments: postgres
SELECT tx_id AS voucher, name, sha256, length(content) AS bytes, attached_by FROM voucher_attachments
WHERE tx_id = ANY (%(ids)s) ORDER BY attached_at, sha256

-- name attachment: postgres
SELECT name, content FROM voucher_attachments WHERE tx_id = %(id)s AND sha256 = %(sha256)s
