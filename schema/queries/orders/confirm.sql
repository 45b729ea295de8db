-- Makes orders of reservations whose stock is locked. Returns the ids really inserted: a repeat
-- of an earlier message inserts nothing, also if its order has been replaced since.
INSERT INTO orders (id, voucher_id, user_id, created_at, confirmed_at, updated_at, pay_by, status, version,
                    quantity, price_amount, price_currency, source, test)
SELECT id, voucher_id, user_id, created_at, at, at, pay_by, 'confirmed', 2, quantity, amount, currency, source, test
FROM unnest($1::uuid[], $2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[], $6::timestamptz[],
            $7::integer[], $8::bigint[], $9::text[], $10::text[], $11::boolean[])
    AS o (id, voucher_id, user_id, created_at, at, pay_by, quantity, amount, currency, source, test)
WHERE id <> ALL (ARRAY(SELECT id FROM former_orders WHERE id = ANY ($1)))
ON CONFLICT (user_id, voucher_id) DO NOTHING
RETURNING id
