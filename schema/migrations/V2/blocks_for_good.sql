-- Lists blocks without passing over those that have ended.
CREATE INDEX CONCURRENTLY blocks_for_good ON blocked_users (user_id) WHERE until IS NULL
