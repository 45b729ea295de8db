-- Expires those of the orders $1 that are still unpaid and due by $2, unless someone is changing them now.
UPDATE orders
SET status = 'expired', version = version + 1, updated_at = statement_timestamp()
WHERE id = ANY (ARRAY(
    SELECT id FROM orders WHERE id = ANY ($1::uuid[]) AND (status = 'confirmed' AND pay_by <= $2) IS TRUE
    FOR NO KEY UPDATE SKIP LOCKED))
RETURNING id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
          quantity, price_amount, price_currency, source, test, redeemed, written_off
