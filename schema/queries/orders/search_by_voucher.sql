-- $1 to $6 are as in `search_by_status`. Finds that many orders of voucher $8 for each of the statuses $7.
SELECT id, created_at
FROM unnest($7::text[]) AS wanted, LATERAL (
    (SELECT id, created_at FROM all_orders
     WHERE NOT $5 AND voucher_id = $8 AND status = wanted AND version > 1
       AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
     ORDER BY created_at, id LIMIT $6)
    UNION ALL
    (SELECT id, created_at FROM all_orders
     WHERE $5 AND voucher_id = $8 AND status = wanted AND version > 1
       AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
     ORDER BY created_at DESC, id DESC LIMIT $6)
) found
