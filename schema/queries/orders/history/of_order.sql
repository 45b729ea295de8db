-- Up to $3 entries of order $1 after version $2.
SELECT version, at, type, actor, changes, xmin::text::bigint AS written_by
FROM order_history
WHERE order_id = $1 AND version > $2
ORDER BY version
LIMIT $3
