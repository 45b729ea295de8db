-- Beside an open snapshot, deleted outbox rows cannot be vacuumed. The floor lets readers skip them:
-- no row with an id up to `floor` exists or can still commit, except for the `leftovers`.
CREATE TABLE outbox_floor (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    history   bigint,
    floor     bigint   NOT NULL DEFAULT 0,
    leftovers bigint[] NOT NULL DEFAULT '{}'
);
INSERT INTO outbox_floor DEFAULT VALUES;

-- The floor in force, always as one row. One from another history says nothing about this one's ids.
CREATE VIEW outbox_window AS
SELECT coalesce(f.floor, 0) AS floor, coalesce(f.leftovers, '{}') AS leftovers
FROM (VALUES (true)) AS one (only_row)
LEFT JOIN outbox_floor f ON f.only_row AND f.history = history_id();

-- The last id that anyone has drawn. As a view, it needs no privilege on the sequence.
CREATE VIEW outbox_drawn AS
SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END AS id FROM outbox_id_seq;
