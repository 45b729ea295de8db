-- The newest version whose upgrade is finished, or 0.
SELECT coalesce(max(version), 0) AS version FROM migrations
