-- Up to $2 tills after id $1.
SELECT id, name, store, created_at, paired_at, last_used_at, revoked_at FROM tills WHERE id > $1 ORDER BY id LIMIT $2
