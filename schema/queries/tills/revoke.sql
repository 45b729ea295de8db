-- Takes the key and the pairing code from till $1. Its row stays, because the journal names it.
UPDATE tills SET pairing_hash = NULL, key_hash = NULL, revoked_at = coalesce(revoked_at, now()) WHERE id = $1 RETURNING id
