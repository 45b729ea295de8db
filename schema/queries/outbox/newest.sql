-- The highest id that is committed, or NULL if the outbox is empty.
SELECT max(id) FROM outbox
