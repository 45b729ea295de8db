-- Gives till $1 the key with the hash $2, unless its pairing code has been used up.
UPDATE tills SET pairing_hash = NULL, key_hash = $2, paired_at = now() WHERE id = $1 AND (pairing_hash IS NULL) IS FALSE
RETURNING id, name, store, created_at, paired_at, last_used_at, revoked_at
