-- The versions that have been switched to, and the steps that have been applied.
CREATE TABLE IF NOT EXISTS migrations
    (version integer PRIMARY KEY, name varchar(255), applied_on varchar(255), checksum varchar(255));
CREATE TABLE IF NOT EXISTS migration_steps
    (version integer, name text, applied_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (version, name))
