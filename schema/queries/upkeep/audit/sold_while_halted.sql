-- Up to $2 orders (of voucher $1, or any if NULL) that were won while the shop was halted. A grant may be.
SELECT r.voucher_id, r.user_id, r.order_id
FROM halts h
JOIN reservations r ON r.created_at > h.since AND r.created_at < h.until
WHERE ($1::text IS NULL OR r.voucher_id = $1) AND r.source <> 'grant'
LIMIT $2
