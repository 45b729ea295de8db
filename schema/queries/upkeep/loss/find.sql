-- Of the changes that gave the orders $1[i] the versions $2[i] at the times $3[i], those that are not stored, by
-- position from 1. Each comes with its order's stored buyer. A confirmation is simply made again, so it is
-- lost only with its order.
SELECT position, r.user_id
FROM unnest($1::uuid[], $2::integer[], $3::timestamptz[]) WITH ORDINALITY AS told (id, version, at, position)
LEFT JOIN LATERAL (SELECT user_id FROM reservations WHERE order_id = told.id OFFSET 0) r ON true
WHERE r.user_id IS NULL
   OR version > 2 AND at IS DISTINCT FROM (SELECT h.at FROM order_history h WHERE h.order_id = told.id AND h.version = told.version)
