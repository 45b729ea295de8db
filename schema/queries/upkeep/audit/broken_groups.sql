-- Up to $2 live orders (of voucher $1, or any if NULL) that their buyer's claim on the group does not name, or
-- whose buyer or person has another live order in the group. A grant is nobody's as a person.
WITH live AS (
    SELECT r.voucher_id, r.user_id, r.order_id, r.source, q.group_id
    FROM quota q
    JOIN reservations r USING (voucher_id)
    LEFT JOIN all_orders o ON o.id = r.order_id
    WHERE q.group_id IS NOT NULL AND (o.id IS NULL OR o.status IN ('confirmed', 'paid'))
      AND ($1::text IS NULL OR q.group_id = (SELECT group_id FROM quota WHERE voucher_id = $1))
), doubled AS (
    SELECT unnest(array_agg(order_id)) AS order_id FROM live GROUP BY group_id, user_id HAVING count(*) > 1
    UNION
    SELECT unnest(array_agg(order_id))
    FROM live JOIN persons USING (voucher_id, user_id)
    WHERE source <> 'grant'
    GROUP BY group_id, hash
    HAVING count(*) > 1
    UNION
    SELECT order_id FROM live LEFT JOIN group_claims c USING (group_id, user_id, order_id) WHERE c.user_id IS NULL
)
SELECT voucher_id, user_id, order_id FROM live JOIN doubled USING (order_id) WHERE $1 IS NULL OR voucher_id = $1
LIMIT $2
