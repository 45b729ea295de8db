-- Every endpoint, the oldest first, without its secrets.
SELECT id, url, types, stopped, positions, behind_since, settled_at, strikes, retrying, given_up, missed,
       last_success_at, last_error, last_error_at, created_at, clock_timestamp() AS now
FROM webhooks
ORDER BY id
