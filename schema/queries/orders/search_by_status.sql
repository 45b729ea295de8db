-- The searches take the same first parameters: they find the ids of up to $6 orders with
-- ($1, $2) < (created_at, id) < ($3, $4), from the newest if $5 and otherwise from the oldest.
-- This one finds that many for each of the statuses $7. It finds no reserved order. No search finds
-- the orders of a test voucher, unless it names that voucher.
SELECT id, created_at
FROM unnest($7::text[]) AS wanted, LATERAL (
    (SELECT id, created_at FROM all_orders
     WHERE NOT $5 AND status = wanted AND version > 1 AND NOT test
       AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
     ORDER BY created_at, id LIMIT $6)
    UNION ALL
    (SELECT id, created_at FROM all_orders
     WHERE $5 AND status = wanted AND version > 1 AND NOT test
       AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
     ORDER BY created_at DESC, id DESC LIMIT $6)
) found
