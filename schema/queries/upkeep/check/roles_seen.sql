-- When each role was last ready. An api shows that by its heartbeat.
SELECT role, seen_at FROM roles_seen
UNION ALL
SELECT 'api', beat_at FROM heartbeat
