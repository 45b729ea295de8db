-- Up to $2 orders (of voucher $1, or any if NULL) whose buyer has another that they do not follow: each
-- order but the first must replace the one before it, which must be dead.
WITH chained AS (
    SELECT voucher_id, user_id, order_id, replaces, lag(order_id) OVER own AS earlier, lead(order_id) OVER own AS later
    FROM reservations
    WHERE $1::text IS NULL OR voucher_id = $1
    WINDOW own AS (PARTITION BY user_id, voucher_id ORDER BY attempt, seq)
)
SELECT voucher_id, user_id, order_id
FROM chained
WHERE replaces IS DISTINCT FROM earlier
   OR later IS NOT NULL AND NOT EXISTS (SELECT FROM all_orders WHERE id = order_id AND status NOT IN ('confirmed', 'paid'))
UNION
SELECT voucher_id, user_id, unnest(array_agg(id))
FROM all_orders
WHERE ($1::text IS NULL OR voucher_id = $1) AND status IN ('confirmed', 'paid')
GROUP BY voucher_id, user_id
HAVING count(*) > 1
LIMIT $2
