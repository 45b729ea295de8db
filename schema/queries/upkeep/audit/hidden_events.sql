-- Up to $1 outbox rows that lie below the floor without being leftovers, so that no relay sees them.
SELECT id, types[1] AS type, keys[1] AS key, 'it lies below the floor' AS parked_reason
FROM outbox, outbox_window
WHERE id <= floor AND id <> ALL (leftovers)
ORDER BY id
LIMIT $1
