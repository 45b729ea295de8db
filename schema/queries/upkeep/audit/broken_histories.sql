-- Up to $2 orders (of voucher $1, or any if NULL) whose history is ahead of them or lacks a change, or that
-- were granted with no record of it. A purchase and its confirmation add no row.
SELECT r.voucher_id, r.user_id, r.order_id
FROM reservations r
LEFT JOIN all_orders o ON o.id = r.order_id
LEFT JOIN (SELECT order_id, min(version) AS first, max(version) AS last, count(*) FILTER (WHERE version > 2) AS changes
           FROM order_history WHERE note = 0 GROUP BY order_id) h ON h.order_id = r.order_id
WHERE ($1::text IS NULL OR r.voucher_id = $1)
  AND (h.last > coalesce(o.version, 1) OR coalesce(h.changes, 0) < o.version - 2
       OR r.source = 'grant' AND h.first IS DISTINCT FROM 1)
LIMIT $2
