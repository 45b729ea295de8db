-- Up to $2 of the reservations that wait for the relay in an outbox row with an id up to $1.
SELECT e.event_id
FROM (SELECT event_ids, types, parked_reason FROM outbox
      WHERE id = ANY (ARRAY(SELECT id FROM outbox_window, unnest(leftovers) AS id WHERE id <= $1))
      UNION ALL
      SELECT event_ids, types, parked_reason FROM outbox
      WHERE id > (SELECT floor FROM outbox_window) AND id <= $1) o,
     unnest(event_ids, types) AS e (event_id, type)
WHERE e.type = 'seckill.order.reserved' AND parked_reason IS NULL
LIMIT $2
