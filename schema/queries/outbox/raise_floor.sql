-- Raises the floor to $1, up to which no row can still commit. Up to $2 rows that remain below it become
-- leftovers, and the floor stops short of the next one. It also stops short of a bundle, since unpacking
-- that makes new rows. A floor that was once right stays right, so it does not matter which of two
-- relays writes last.
WITH remaining AS (
    SELECT id, events, row_number() OVER (ORDER BY id) AS place
    FROM (SELECT id, events FROM outbox WHERE id = ANY ((SELECT leftovers FROM outbox_window)::bigint[])
          UNION ALL
          (SELECT id, events FROM outbox WHERE id > (SELECT floor FROM outbox_window) AND id <= $1
           ORDER BY id LIMIT $2::bigint + 1)) o
), stop AS (
    SELECT min(id) AS id FROM remaining WHERE place > $2 OR events > 1
), raised AS (
    SELECT history_id() AS history,
           coalesce(stop.id - 1, greatest($1, floor)) AS floor,
           ARRAY(SELECT r.id FROM remaining r WHERE r.id < stop.id OR stop.id IS NULL ORDER BY r.id) AS leftovers
    FROM outbox_window, stop
)
UPDATE outbox_floor f
SET history = r.history, floor = r.floor, leftovers = r.leftovers
FROM raised r
WHERE (f.history, f.floor, f.leftovers) IS DISTINCT FROM (r.history, r.floor, r.leftovers)
