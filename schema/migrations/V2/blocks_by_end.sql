-- Finds the blocks with an end that are still in force.
CREATE INDEX CONCURRENTLY blocks_by_end ON blocked_users (until) WHERE until IS NOT NULL
