-- The bundles that have an event for one of the keys $1.
SELECT id FROM outbox WHERE id > (SELECT floor FROM outbox_window) AND keys && $1::text[]
