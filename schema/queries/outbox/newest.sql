-- The highest id of an event that is committed, or NULL if the outbox is empty.
SELECT coalesce(
    (SELECT id + events - 1 FROM outbox WHERE id > w.floor ORDER BY id DESC LIMIT 1),
    (SELECT max(o.id) FROM unnest(w.leftovers) AS l (id), LATERAL (SELECT id FROM outbox WHERE id = l.id OFFSET 0) o)
) AS max
FROM outbox_window w
