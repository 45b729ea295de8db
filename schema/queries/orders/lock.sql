-- Locks order $1 and returns it as it is once the lock is held. No row if it is only reserved, or has
-- been replaced.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, test, redeemed, written_off, clock_timestamp() AS now
FROM orders
WHERE id = $1
FOR NO KEY UPDATE
