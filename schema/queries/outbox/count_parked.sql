-- The parked rows, counted up to $1. The order is the one that only their own index can give.
SELECT count(*) AS parked FROM (SELECT FROM outbox WHERE parked_reason IS NOT NULL ORDER BY keys[1], id LIMIT $1) parked
