-- The orders of user $1 for voucher $2.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off
FROM order_states
WHERE id = ANY (ARRAY(SELECT order_id FROM reservations WHERE user_id = $1 AND (user_id, voucher_id) BETWEEN ($1, $2) AND ($1, $2)))
