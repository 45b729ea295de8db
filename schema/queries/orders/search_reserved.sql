-- $1 to $6 are as in `search_by_status`. Finds reserved orders, of voucher $7 if that is given. Each is overdue,
-- or beyond what is settled for its voucher, and all of those are read.
SELECT id, created_at
FROM (SELECT x.order_id AS id, r.created_at, r.test
      FROM overdue_reservations x, LATERAL (SELECT created_at, test FROM reservations WHERE order_id = x.order_id OFFSET 0) r
      WHERE voucher_id = coalesce($7, voucher_id)
      UNION
      SELECT r.order_id, r.created_at, r.test
      FROM unchecked_vouchers u, LATERAL (
          SELECT order_id, created_at, test FROM reservations WHERE voucher_id = u.voucher_id AND seq > u.settled_seq OFFSET 0) r
      WHERE u.voucher_id = coalesce($7, u.voucher_id)
     ) AS open
WHERE ($7 IS NOT NULL OR NOT test)
  AND (SELECT true FROM all_orders o WHERE o.id = open.id LIMIT 1) IS NULL
  AND ((created_at, id) > ($1::timestamptz, $2::uuid) AND (created_at, id) < ($3::timestamptz, $4::uuid)) IS TRUE
ORDER BY CASE WHEN $5 THEN created_at END DESC, CASE WHEN $5 THEN id END DESC, created_at, id
LIMIT $6
