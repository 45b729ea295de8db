-- Locks order $1 and returns it as it is once the lock is held. No row if it is only reserved.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference
FROM orders
WHERE id = $1
FOR NO KEY UPDATE
