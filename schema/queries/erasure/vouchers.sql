-- The vouchers of which user $1 has an order.
SELECT DISTINCT voucher_id FROM reservations WHERE user_id = $1
