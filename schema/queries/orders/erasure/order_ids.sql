-- The ids of all the orders of user $1.
SELECT order_id FROM reservations WHERE user_id = $1
