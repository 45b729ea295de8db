-- The redemptions of order $1, each with the till that made it. There are at most as many as it has units.
SELECT reference, quantity, redeemed_at, order_version, order_redeemed,
       (SELECT actor FROM order_history WHERE order_id = $1 AND version = order_version) AS till
FROM redemptions
WHERE order_id = $1
