-- Up to $2 orders of user $1, also those of test vouchers.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off, written_by
FROM order_states
WHERE id = ANY (ARRAY(SELECT order_id FROM reservations WHERE user_id = $1 LIMIT $2))
ORDER BY created_at, id
