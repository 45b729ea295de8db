-- Stores the next version of the locked order $1.
UPDATE orders
SET status = $2, version = $3, updated_at = $4, pay_by = $5, paid_at = $6, payment_reference = $7, redeemed = $8,
    written_off = $9
WHERE id = $1
