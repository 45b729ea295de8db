-- $1 to $6 are as in `search_by_status`. Finds the orders paid with reference $9, in the statuses $7, and
-- of voucher $8 if that is given. IS TRUE keeps the planner off the indexes of the other searches.
(SELECT id, created_at FROM all_orders
 WHERE NOT $5 AND payment_reference = $9 AND (status = ANY ($7::text[]) AND coalesce(voucher_id = $8, NOT test)) IS TRUE
   AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
 ORDER BY created_at, id LIMIT $6)
UNION ALL
(SELECT id, created_at FROM all_orders
 WHERE $5 AND payment_reference = $9 AND (status = ANY ($7::text[]) AND coalesce(voucher_id = $8, NOT test)) IS TRUE
   AND (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
 ORDER BY created_at DESC, id DESC LIMIT $6)
