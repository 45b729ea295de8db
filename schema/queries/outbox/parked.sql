-- The parked rows, oldest first. The inner order is the one that only their own index can give.
SELECT id, type, key, parked_reason
FROM (SELECT id, types[1] AS type, keys[1] AS key, parked_reason
      FROM outbox WHERE parked_reason IS NOT NULL ORDER BY keys[1], id OFFSET 0) AS parked
ORDER BY id
