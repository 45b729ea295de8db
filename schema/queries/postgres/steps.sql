-- The steps that have been applied.
SELECT version, name FROM migration_steps
