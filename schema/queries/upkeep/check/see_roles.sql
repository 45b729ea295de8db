-- Records that the roles $1 are ready.
INSERT INTO roles_seen (role, seen_at)
SELECT unnest($1::text[]), now()
ON CONFLICT (role) DO UPDATE SET seen_at = excluded.seen_at
