-- The parked rows, oldest first.
SELECT id, type, key, parked_reason FROM outbox WHERE parked_reason IS NOT NULL ORDER BY id
