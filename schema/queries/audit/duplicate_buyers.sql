-- Up to $2 of the orders whose buyer has more than one for the voucher ($1, or any if NULL).
SELECT voucher_id, user_id, unnest(array_agg(DISTINCT id)) AS order_id
FROM (
    SELECT voucher_id, user_id, order_id AS id FROM reservations
    UNION ALL
    SELECT voucher_id, user_id, id FROM orders
) AS every_order
WHERE $1::text IS NULL OR voucher_id = $1
GROUP BY voucher_id, user_id
HAVING min(id::text COLLATE "C") <> max(id::text COLLATE "C")
LIMIT $2
