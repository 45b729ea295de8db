-- The tills that await the pairing codes with the hashes $1, if those are less than $2 seconds old.
SELECT pairing_hash, id FROM tills WHERE pairing_hash = ANY ($1::bytea[]) AND created_at > now() - make_interval(secs => $2)
