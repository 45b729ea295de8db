-- Up to $2 overdue reservations that were due at $1, and whether each has been confirmed since.
SELECT order_id, (SELECT true FROM all_orders o WHERE o.id = x.order_id LIMIT 1) IS TRUE AS is_confirmed
FROM overdue_reservations x
WHERE due_at <= $1
ORDER BY due_at
LIMIT $2
