-- Gives the locked order $1 the status $2, and the payment reference $3 if there is one.
UPDATE orders
SET status = $2, version = version + 1, updated_at = statement_timestamp(),
    paid_at = CASE WHEN $3::text IS NULL THEN paid_at ELSE statement_timestamp() END,
    payment_reference = coalesce($3, payment_reference)
WHERE id = $1
RETURNING id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference
