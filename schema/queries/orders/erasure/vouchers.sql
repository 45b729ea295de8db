-- The vouchers of which user $1 has an order or an entry.
SELECT voucher_id FROM reservations WHERE user_id = $1
UNION
SELECT voucher_id FROM entries WHERE user_id = $1
