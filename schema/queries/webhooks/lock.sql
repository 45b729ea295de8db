-- Locks the endpoint $1, or all of them if it is null. Whoever changes failures takes this lock first.
SELECT FROM webhooks WHERE id = $1 OR $1 IS NULL ORDER BY id FOR NO KEY UPDATE
