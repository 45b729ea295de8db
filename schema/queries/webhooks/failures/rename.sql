-- Puts the user $2 in the place of $1. Every endpoint is locked.
UPDATE webhook_failures SET user_id = $2 WHERE user_id = $1
