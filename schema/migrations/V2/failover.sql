-- Changes whenever the stored rows may have gone back in time: with a fail-over, with any restore
-- of the files, which needs a restart, and with a dump that is restored in place.
CREATE FUNCTION history_id() RETURNS bigint STABLE
RETURN hashint8extended(
    (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint,
    pg_relation_filenode('quota'::regclass)::bigint
);

-- Its one row is there to be locked. A lock is written to the WAL, so the commit that follows waits
-- for the synchronous standby, and it leaves no dead row behind.
CREATE TABLE barrier (only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row));
INSERT INTO barrier DEFAULT VALUES;
