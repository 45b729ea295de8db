-- The reservations $1.
SELECT order_id, voucher_id, user_id, created_at, quantity, price_amount, price_currency, source, test, seq, replaces
FROM reservations
WHERE order_id = ANY ($1::uuid[])
