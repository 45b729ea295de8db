-- Up to $1 confirmed orders of cancelled vouchers, except of the vouchers $2.
SELECT o.id, q.voucher_id
FROM (SELECT voucher_id FROM quota WHERE is_calling_off AND voucher_id <> ALL ($2::text[])) q, LATERAL (
    SELECT id FROM orders
    WHERE voucher_id = q.voucher_id AND status = 'confirmed' AND version > 1
    ORDER BY created_at, id
    LIMIT $1
) o
LIMIT $1
