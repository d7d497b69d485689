SELECT tx_id AS voucher, name, sha256, length(content) AS bytes, attached_by FROM voucher_attachments
WHERE tx_id = ANY (%(ids)s) ORDER BY attached_at, sha256
