-- Expires those of the due orders $1 that nobody has paid or cancelled meanwhile, or is changing now.
UPDATE orders
SET status = 'expired', version = version + 1, updated_at = statement_timestamp()
WHERE id = ANY (ARRAY(
    SELECT id FROM orders WHERE id = ANY ($1::uuid[]) AND status = 'confirmed' FOR NO KEY UPDATE SKIP LOCKED))
RETURNING id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference
