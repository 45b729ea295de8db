-- Up to $2 orders after id $1, but none of a test voucher.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off, written_by
FROM order_states
WHERE id > $1 AND NOT test
ORDER BY id
LIMIT $2
