-- The buyers of voucher $1 with $2 < seq <= $3.
SELECT user_id, order_id, attempt, rebuys, quantity, xmin::text::bigint AS written_by
FROM reservations
WHERE voucher_id = $1 AND seq > $2 AND seq <= $3
