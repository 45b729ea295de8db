-- The till that awaits the pairing code with the hash $1, if that is less than $2 seconds old.
SELECT id FROM tills WHERE pairing_hash = $1 AND created_at > now() - make_interval(secs => $2)
