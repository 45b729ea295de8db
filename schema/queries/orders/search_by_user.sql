-- $1 to $6 are as in `search_by_status`. Finds the orders of user $10 in the statuses $7, and of voucher $8
-- and payment $9 if those are given. It reads all the orders of that user.
WITH own AS MATERIALIZED (SELECT id, created_at, status, voucher_id, payment_reference, test FROM order_states WHERE user_id = $10)
SELECT id, created_at
FROM own
WHERE status = ANY ($7::text[]) AND coalesce(voucher_id = $8, NOT test) AND ($9::text IS NULL OR payment_reference = $9)
  AND ((created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)) IS TRUE
ORDER BY CASE WHEN $5 THEN created_at END DESC, CASE WHEN $5 THEN id END DESC, created_at, id
LIMIT $6
