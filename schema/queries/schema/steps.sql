-- The steps of version $1 that have been applied.
SELECT name FROM migration_steps WHERE version = $1
