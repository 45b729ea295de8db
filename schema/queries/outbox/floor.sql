-- The floor in force, and the last id that anyone has drawn.
SELECT floor, leftovers <> '{}' AS has_leftovers, history_id() AS history,
       (SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END FROM outbox_id_seq) AS drawn
FROM outbox_window
