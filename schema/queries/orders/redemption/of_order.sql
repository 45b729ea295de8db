-- The redemptions of order $1. There are at most as many as it has units.
SELECT reference, quantity, redeemed_at, order_version, order_redeemed FROM redemptions WHERE order_id = $1
