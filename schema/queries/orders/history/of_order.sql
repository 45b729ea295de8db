-- Up to $4 entries of order $1 after version $2 and note $3.
SELECT version, note, at, type, actor, changes, xmin::text::bigint AS written_by
FROM order_history
WHERE order_id = $1 AND (version, note) > ($2::bigint, $3::integer)
ORDER BY version, note
LIMIT $4
