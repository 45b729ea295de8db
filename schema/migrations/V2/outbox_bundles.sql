-- A row may be a bundle, which has many events in its arrays and placeholders in the columns for one.
-- Its events have the ids from the row's own upwards, so the sequence leaves room for them.
ALTER TABLE outbox
    ALTER COLUMN id SET INCREMENT BY 1024,
    ADD COLUMN events       integer NOT NULL DEFAULT 1,
    ADD COLUMN event_ids    uuid[],
    ADD COLUMN types        text[] COLLATE "C",
    ADD COLUMN keys         text[] COLLATE "C",
    ADD COLUMN payloads     text[],
    ADD COLUMN times        timestamptz[],
    ADD COLUMN traceparents text[],
    ADD COLUMN tracestates  text[];

-- A bundle lives for milliseconds, so compressing it would only cost time.
ALTER TABLE outbox
    ALTER COLUMN event_ids SET STORAGE EXTERNAL,
    ALTER COLUMN types SET STORAGE EXTERNAL,
    ALTER COLUMN keys SET STORAGE EXTERNAL,
    ALTER COLUMN payloads SET STORAGE EXTERNAL,
    ALTER COLUMN times SET STORAGE EXTERNAL,
    ALTER COLUMN traceparents SET STORAGE EXTERNAL,
    ALTER COLUMN tracestates SET STORAGE EXTERNAL,
    SET (toast_tuple_target = 8160);
