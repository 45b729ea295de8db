-- Locks order $1 and returns it as it is once the lock is held. No row if it is only reserved.
SELECT * FROM orders WHERE id = $1 FOR NO KEY UPDATE
