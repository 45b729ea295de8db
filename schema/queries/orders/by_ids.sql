-- The orders $1.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference
FROM order_details
WHERE id = ANY ($1::uuid[])
