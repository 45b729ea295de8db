-- The bundles that have an event for one of the keys $1.
SELECT id FROM outbox WHERE id > (SELECT floor FROM outbox_window) AND events > 1 AND keys && $1::text[]
