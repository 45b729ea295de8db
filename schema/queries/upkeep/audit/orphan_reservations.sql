-- Up to $2 reservations (of voucher $1, or any if NULL) whose voucher does not exist.
SELECT r.voucher_id, r.user_id, r.order_id
FROM reservations r
WHERE ($1::text IS NULL OR r.voucher_id = $1) AND NOT EXISTS (SELECT FROM vouchers v WHERE v.id = r.voucher_id)
LIMIT $2
