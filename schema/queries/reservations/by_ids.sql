-- The reservations $1.
SELECT order_id, voucher_id, user_id, seq, created_at FROM reservations WHERE order_id = ANY ($1::uuid[])
