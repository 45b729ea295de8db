-- Whether a reservation with an outbox id up to $1 still waits for the relay.
SELECT EXISTS (SELECT FROM outbox WHERE id <= $1 AND type = 'seckill.order.reserved' AND parked_reason IS NULL)
