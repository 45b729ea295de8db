-- Up to $3 entries of voucher $1 after version $2.
SELECT version, 0 AS note, at, type, actor, changes, xmin::text::bigint AS written_by
FROM voucher_history
WHERE voucher_id = $1 AND version > $2
ORDER BY version
LIMIT $3
