-- Lifts the block on user $1, if there is one.
DELETE FROM blocked_users WHERE user_id = $1
