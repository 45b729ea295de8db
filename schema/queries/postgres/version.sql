-- The newest version that has been switched to, or 0.
SELECT coalesce(max(version), 0) AS version FROM migrations
