-- The floor in force, and the last id that anyone has drawn.
SELECT floor, leftovers <> '{}' AS has_leftovers, history_id() AS history, (SELECT id FROM outbox_drawn) AS drawn
FROM outbox_window
