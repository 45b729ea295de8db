-- The tills whose keys have the hashes $1. It notes their use every 10 s, and waits for no lock to do so.
WITH used AS (
    UPDATE tills SET last_used_at = now()
    WHERE id = ANY (ARRAY(
        SELECT id FROM tills WHERE key_hash = ANY ($1::bytea[]) AND (last_used_at > now() - interval '10 s') IS NOT TRUE
        FOR NO KEY UPDATE SKIP LOCKED))
)
SELECT key_hash, id, name, store, created_at, paired_at, last_used_at, revoked_at FROM tills WHERE key_hash = ANY ($1)
