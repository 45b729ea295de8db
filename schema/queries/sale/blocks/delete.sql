-- Lifts the block on user $1, if there is one.
DELETE FROM blocks WHERE user_id = $1
