-- $1 to $6 are as in `search_by_status`. Finds that many orders paid with reference $9 for each of the statuses $7,
-- of voucher $8 if that is given.
SELECT id, created_at
FROM unnest($7::text[]) AS wanted, LATERAL (
    (SELECT id, created_at FROM all_orders
     WHERE NOT $5 AND payment_reference = $9 AND status = wanted AND coalesce(voucher_id = $8, NOT test)
       AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
     ORDER BY created_at, id LIMIT $6)
    UNION ALL
    (SELECT id, created_at FROM all_orders
     WHERE $5 AND payment_reference = $9 AND status = wanted AND coalesce(voucher_id = $8, NOT test)
       AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
     ORDER BY created_at DESC, id DESC LIMIT $6)
) found
