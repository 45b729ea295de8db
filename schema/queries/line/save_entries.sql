-- Stores entries, new or changed. Their vouchers' quota is locked.
INSERT INTO entries (voucher_id, user_id, quantity, replaces, status, ticket, place, order_id, created_at, version)
SELECT * FROM unnest($1::text[], $2::text[], $3::integer[], $4::uuid[], $5::text[], $6::bigint[], $7::bigint[],
                     $8::uuid[], $9::timestamptz[], $10::integer[])
ON CONFLICT (user_id, voucher_id) DO UPDATE
SET quantity = excluded.quantity, replaces = excluded.replaces, status = excluded.status, ticket = excluded.ticket,
    place = excluded.place, order_id = excluded.order_id, created_at = excluded.created_at, version = excluded.version
