-- The orders $1.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off, written_by
FROM order_states
WHERE id = ANY ($1::uuid[])
