-- Locks and returns those of the orders $1 that are confirmed or further, unless someone is changing them now.
WITH latest AS (
    SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
           quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off
    FROM orders WHERE id = ANY ($1::uuid[]) FOR NO KEY UPDATE SKIP LOCKED
), replaced AS (
    SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
           quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off
    FROM former_orders WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED
)
TABLE latest UNION ALL TABLE replaced
