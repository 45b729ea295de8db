-- $1 to $6 are as in `search_by_status`. Finds the orders of user $10 in the statuses $7, and of voucher $8
-- and payment $9 if those are given. Without a voucher it sorts all the reservations of that user, since an
-- index by user and time would slow every purchase.
WITH own AS MATERIALIZED (
    SELECT order_id AS id, created_at FROM reservations WHERE $8::text IS NULL AND user_id = $10 AND NOT test
    UNION ALL
    -- See `reservations/standing` for the form of this condition.
    SELECT order_id, created_at FROM reservations
    WHERE $8 IS NOT NULL AND user_id = $10 AND (user_id, voucher_id) BETWEEN ($10, $8) AND ($10, $8)
)
SELECT id, created_at
FROM (SELECT id, created_at, row_number() OVER (
          ORDER BY CASE WHEN $5 THEN created_at END DESC, CASE WHEN $5 THEN id END DESC, created_at, id) AS place
      FROM own
      WHERE (created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)
      ORDER BY place
      OFFSET 0) sorted
WHERE coalesce(
    (SELECT status = ANY ($7::text[]) AND ($9::text IS NULL OR payment_reference = $9) IS TRUE
     FROM all_orders o WHERE o.id = sorted.id LIMIT 1),
    'reserved' = ANY ($7) AND $9 IS NULL)
ORDER BY place
LIMIT $6
