-- Makes orders of reservations whose stock is locked. Returns the ids really inserted: a repeat
-- of an earlier message inserts nothing.
INSERT INTO orders (id, voucher_id, user_id, created_at, confirmed_at, updated_at, pay_by, status, version)
SELECT id, voucher_id, user_id, created_at, at, at, pay_by, 'confirmed', 2
FROM unnest($1::uuid[], $2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[], $6::timestamptz[])
    AS o (id, voucher_id, user_id, created_at, at, pay_by)
ON CONFLICT (user_id, voucher_id) DO NOTHING
RETURNING id
