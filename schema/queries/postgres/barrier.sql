-- Writes a lock to the WAL, so that the commit waits for the synchronous standby. Every transaction
-- with an id below the horizon had ended before that.
SELECT history_id() AS history, pg_snapshot_xmin(pg_current_snapshot())::text::bigint AS horizon
FROM barrier
FOR KEY SHARE
