-- The newest migration applied, or 0.
SELECT coalesce(max(version), 0) AS version FROM migrations
